<?php

namespace Pdo;

class Mysql extends \PDO {
    public const int ATTR_USE_BUFFERED_QUERY = 1000, ATTR_LOCAL_INFILE = 1001, ATTR_INIT_COMMAND = 1002, ATTR_COMPRESS = 1003,
        ATTR_DIRECT_QUERY = 1004, ATTR_FOUND_ROWS = 1005, ATTR_IGNORE_SPACE = 1006, ATTR_SSL_KEY = 1007, ATTR_SSL_CERT = 1008,
        ATTR_SSL_CA = 1009, ATTR_SSL_CAPATH = 1010, ATTR_SSL_CIPHER = 1011, ATTR_SERVER_PUBLIC_KEY = 1012,
        ATTR_MULTI_STATEMENTS = 1013, ATTR_SSL_VERIFY_SERVER_CERT = 1014, ATTR_LOCAL_INFILE_DIRECTORY = 1015;

    public function getWarningCount(): int {
        return (int)$this->__tine_call('getWarningCount');
    }
}

class Pgsql extends \PDO {
    public const int ATTR_DISABLE_PREPARES = 1000;

    public function escapeIdentifier(string $input): string {
        return (string)$this->__tine_call('escapeIdentifier', $input);
    }

    public function copyFromArray(string $tableName, iterable $rows, string $separator = "\t", string $nullAs = '\\\\N', ?string $fields = null): bool {
        return parent::pgsqlCopyFromArray($tableName, $rows, $separator, $nullAs, $fields);
    }

    public function copyFromFile(string $tableName, string $filename, string $separator = "\t", string $nullAs = '\\\\N', ?string $fields = null): bool {
        return parent::pgsqlCopyFromFile($tableName, $filename, $separator, $nullAs, $fields);
    }

    public function copyToArray(string $tableName, string $separator = "\t", string $nullAs = '\\\\N', ?string $fields = null): array|false {
        return parent::pgsqlCopyToArray($tableName, $separator, $nullAs, $fields);
    }

    public function copyToFile(string $tableName, string $filename, string $separator = "\t", string $nullAs = '\\\\N', ?string $fields = null): bool {
        return parent::pgsqlCopyToFile($tableName, $filename, $separator, $nullAs, $fields);
    }

    public function getNotify(int $fetchMode = \PDO::FETCH_DEFAULT, int $timeoutMilliseconds = 0): array|false {
        return parent::pgsqlGetNotify($fetchMode, $timeoutMilliseconds);
    }

    public function getPid(): int {
        return parent::pgsqlGetPid();
    }

    public function setNoticeCallback(?callable $callback): void {
        $this->__tine_on_notice($callback === null ? null : $callback(...));
    }
}

class Sqlite extends \PDO {
    public const int DETERMINISTIC = 2048, OPEN_READONLY = 1, OPEN_READWRITE = 2, OPEN_CREATE = 4;
    public const int ATTR_OPEN_FLAGS = 1000, ATTR_READONLY_STATEMENT = 1001, ATTR_EXTENDED_RESULT_CODES = 1002,
        ATTR_BUSY_STATEMENT = 1003, ATTR_TRANSACTION_MODE = 1005;
    public const int TRANSACTION_MODE_DEFERRED = 0, TRANSACTION_MODE_IMMEDIATE = 1, TRANSACTION_MODE_EXCLUSIVE = 2;

    public function createFunction(string $function_name, callable $callback, int $num_args = -1, int $flags = 0): bool {
        return parent::sqliteCreateFunction($function_name, $callback, $num_args, $flags);
    }

    public function createAggregate(string $name, callable $step, callable $finalize, int $numArgs = -1): bool {
        return parent::sqliteCreateAggregate($name, $step, $finalize, $numArgs);
    }

    public function createCollation(string $name, callable $callback): bool {
        return parent::sqliteCreateCollation($name, $callback);
    }
}
