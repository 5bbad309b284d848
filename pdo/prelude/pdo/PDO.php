<?php

class PDOException extends RuntimeException {
    public ?array $errorInfo = null;

    public static function __tine_new(string $message, int|string $code, ?array $info): PDOException {
        $exception = new PDOException($message);
        $exception->code = $code;
        $exception->errorInfo = $info;
        return $exception;
    }
}

/** The last error of a connection or a statement. */
trait __TinePdoErrors {
    #[__TinePlain] private ?string $__state = null;
    #[__TinePlain] private ?int $__code = null;
    #[__TinePlain] private ?string $__message = null;

    public function errorCode(): ?string {
        return $this->__state;
    }

    public function errorInfo(): array {
        $has_details = $this->__state !== '00000' && $this->__code !== null;
        return $has_details ? [$this->__state, $this->__code ?: null, $this->__message] : [$this->__state ?? '', null, null];
    }

    /** Reports the error, if there was one, that has made a built-in give false. */
    private function __tine_failed(): false {
        $error = __tine_pdo_error();
        return $error !== null && $this->__tine_report($error);
    }

    private function __tine_report(array $error): false {
        return $this->__tine_fail((string)$error[0], $error[1] === null ? null : (int)$error[1], (string)$error[2]);
    }

    private function __tine_fail(string $state, ?int $code, string $message): false {
        if ($state === '') {
            throw new PDOException($message);
        }
        [$this->__state, $this->__code, $this->__message] = [$state, $code, $message];
        $text = "SQLSTATE[$state]: " . __tine_pdo_describe($state) . ($message === '' ? '' : ($code ? ": $code $message" : ": $message"));
        $mode = $this->__tine_error_mode();
        if ($mode === PDO::ERRMODE_EXCEPTION) {
            throw PDOException::__tine_new($text, $state, $code === null ? [$state, 0] : ($message === '' ? [$state] : [$state, $code ?: null, $message]));
        }
        // PHP warns of the errors that it finds itself, even when it is told to be silent.
        if ($mode === PDO::ERRMODE_WARNING || $code === null && $state !== 'HY093') {
            __tine_warn_in_builtin($text);
        }
        return false;
    }
}

function pdo_drivers(): array {
    return ['mysql', 'pgsql', 'sqlite'];
}

class PDO {
    use __TinePdoErrors;

    public const int PARAM_NULL = 0, PARAM_BOOL = 5, PARAM_INT = 1, PARAM_STR = 2, PARAM_LOB = 3,
        PARAM_STMT = 4, PARAM_INPUT_OUTPUT = 2147483648, PARAM_STR_NATL = 1073741824, PARAM_STR_CHAR = 536870912,
        PARAM_EVT_ALLOC = 0, PARAM_EVT_FREE = 1, PARAM_EVT_EXEC_PRE = 2, PARAM_EVT_EXEC_POST = 3,
        PARAM_EVT_FETCH_PRE = 4, PARAM_EVT_FETCH_POST = 5, PARAM_EVT_NORMALIZE = 6;
    public const int FETCH_DEFAULT = 0, FETCH_LAZY = 1, FETCH_ASSOC = 2, FETCH_NUM = 3, FETCH_BOTH = 4,
        FETCH_OBJ = 5, FETCH_BOUND = 6, FETCH_COLUMN = 7, FETCH_CLASS = 8, FETCH_INTO = 9, FETCH_FUNC = 10,
        FETCH_GROUP = 32, FETCH_UNIQUE = 64, FETCH_KEY_PAIR = 12, FETCH_CLASSTYPE = 128, FETCH_SERIALIZE = 512,
        FETCH_PROPS_LATE = 256, FETCH_NAMED = 11;
    public const int ATTR_AUTOCOMMIT = 0, ATTR_PREFETCH = 1, ATTR_TIMEOUT = 2, ATTR_ERRMODE = 3,
        ATTR_SERVER_VERSION = 4, ATTR_CLIENT_VERSION = 5, ATTR_SERVER_INFO = 6, ATTR_CONNECTION_STATUS = 7,
        ATTR_CASE = 8, ATTR_CURSOR_NAME = 9, ATTR_CURSOR = 10, ATTR_ORACLE_NULLS = 11, ATTR_PERSISTENT = 12,
        ATTR_STATEMENT_CLASS = 13, ATTR_FETCH_TABLE_NAMES = 14, ATTR_FETCH_CATALOG_NAMES = 15,
        ATTR_DRIVER_NAME = 16, ATTR_STRINGIFY_FETCHES = 17, ATTR_MAX_COLUMN_LEN = 18, ATTR_EMULATE_PREPARES = 20,
        ATTR_DEFAULT_FETCH_MODE = 19, ATTR_DEFAULT_STR_PARAM = 21;
    public const int ERRMODE_SILENT = 0, ERRMODE_WARNING = 1, ERRMODE_EXCEPTION = 2;
    public const int CASE_NATURAL = 0, CASE_LOWER = 2, CASE_UPPER = 1;
    public const int NULL_NATURAL = 0, NULL_EMPTY_STRING = 1, NULL_TO_STRING = 2;
    public const string ERR_NONE = '00000';
    public const int FETCH_ORI_NEXT = 0, FETCH_ORI_PRIOR = 1, FETCH_ORI_FIRST = 2, FETCH_ORI_LAST = 3,
        FETCH_ORI_ABS = 4, FETCH_ORI_REL = 5;
    public const int CURSOR_FWDONLY = 0, CURSOR_SCROLL = 1;
    public const int MYSQL_ATTR_USE_BUFFERED_QUERY = 1000, MYSQL_ATTR_LOCAL_INFILE = 1001,
        MYSQL_ATTR_INIT_COMMAND = 1002, MYSQL_ATTR_COMPRESS = 1003, MYSQL_ATTR_DIRECT_QUERY = 1004,
        MYSQL_ATTR_FOUND_ROWS = 1005, MYSQL_ATTR_IGNORE_SPACE = 1006, MYSQL_ATTR_SSL_KEY = 1007,
        MYSQL_ATTR_SSL_CERT = 1008, MYSQL_ATTR_SSL_CA = 1009, MYSQL_ATTR_SSL_CAPATH = 1010,
        MYSQL_ATTR_SSL_CIPHER = 1011, MYSQL_ATTR_SERVER_PUBLIC_KEY = 1012, MYSQL_ATTR_MULTI_STATEMENTS = 1013,
        MYSQL_ATTR_SSL_VERIFY_SERVER_CERT = 1014, MYSQL_ATTR_LOCAL_INFILE_DIRECTORY = 1015;
    public const int PGSQL_ATTR_DISABLE_PREPARES = 1000, PGSQL_TRANSACTION_IDLE = 0,
        PGSQL_TRANSACTION_ACTIVE = 1, PGSQL_TRANSACTION_INTRANS = 2, PGSQL_TRANSACTION_INERROR = 3,
        PGSQL_TRANSACTION_UNKNOWN = 4;
    public const int SQLITE_DETERMINISTIC = 2048, SQLITE_ATTR_OPEN_FLAGS = 1000, SQLITE_OPEN_READONLY = 1,
        SQLITE_OPEN_READWRITE = 2, SQLITE_OPEN_CREATE = 4, SQLITE_ATTR_READONLY_STATEMENT = 1001,
        SQLITE_ATTR_EXTENDED_RESULT_CODES = 1002;

    #[__TinePlain] private mixed $__handle = null;
    #[__TinePlain] private string $__driver = '';
    #[__TinePlain] private int $__errorMode = self::ERRMODE_EXCEPTION;
    #[__TinePlain] private int $__fetchMode = self::FETCH_BOTH;
    #[__TinePlain] private int $__case = self::CASE_NATURAL;
    #[__TinePlain] private int $__nulls = self::NULL_NATURAL;
    #[__TinePlain] private bool $__stringifies = false;
    #[__TinePlain] private bool $__isPersistent = false;
    #[__TinePlain] private bool $__emulates = false;
    /** Attribute 1000: PostgreSQL's DISABLE_PREPARES, or MySQL's USE_BUFFERED_QUERY. */
    #[__TinePlain] private bool $__driverFlag = false;
    #[__TinePlain] private ?string $__statementClass = null;
    #[__TinePlain] private ?array $__statementArguments = null;
    #[__TinePlain] private ?Closure $__onNotice = null;

    public function __construct(string $dsn, ?string $username = null, #[SensitiveParameter] ?string $password = null, ?array $options = null) {
        // The compiler leaves out the drivers that the DSN cannot start with.
        $driver = match (true) {
            str_starts_with($dsn, 'mysql:') => __tine_pdo_mysql(),
            str_starts_with($dsn, 'pgsql:') => __tine_pdo_pgsql(),
            str_starts_with($dsn, 'sqlite:') => __tine_pdo_sqlite(),
            str_contains($dsn, ':') => throw new PDOException('could not find driver'),
            default => throw new PDOException('PDO::__construct(): Argument #1 ($dsn) must be a valid data source name'),
        };
        [$name, $source] = explode(':', $dsn, 2);
        $own = match (true) {
            $this instanceof Pdo\Mysql => 'mysql',
            $this instanceof Pdo\Pgsql => 'pgsql',
            $this instanceof Pdo\Sqlite => 'sqlite',
            default => $name,
        };
        if ($own !== $name) {
            throw new PDOException(static::class . "::__construct() cannot be used for connecting to the \"$name\" driver, either call Pdo\\"
                . ucfirst($name) . '::__construct() or PDO::__construct() instead');
        }
        $scalars = [];
        foreach ($options ?? [] as $attribute => $value) {
            if (is_scalar($value)) {
                $scalars[$attribute] = $value;
            }
        }
        $this->__isPersistent = (bool)($scalars[self::ATTR_PERSISTENT] ?? false);
        $handle = __tine_pdo_open($driver, $source, $username, $password, $scalars, $this->__isPersistent);
        if ($handle === false) {
            $error = __tine_pdo_error() ?? [];
            throw PDOException::__tine_new("SQLSTATE[$error[0]] [$error[1]] $error[2]", (int)$error[1], $error);
        }
        [$this->__handle, $this->__driver] = [$handle, $name];
        $this->__emulates = $this->__driverFlag = $name === 'mysql';
        foreach ($options ?? [] as $attribute => $value) {
            if (is_int($attribute) && $attribute !== self::ATTR_AUTOCOMMIT) {
                $this->__tine_begin();
                $this->__tine_set($attribute, $value);
            }
        }
    }

    public static function connect(string $dsn, ?string $username = null, #[SensitiveParameter] ?string $password = null, ?array $options = null): static {
        return match (true) {
            static::class !== self::class => new static($dsn, $username, $password, $options),
            str_starts_with($dsn, 'mysql:') => new Pdo\Mysql($dsn, $username, $password, $options),
            str_starts_with($dsn, 'pgsql:') => new Pdo\Pgsql($dsn, $username, $password, $options),
            str_starts_with($dsn, 'sqlite:') => new Pdo\Sqlite($dsn, $username, $password, $options),
            default => new PDO($dsn, $username, $password, $options),
        };
    }

    public static function getAvailableDrivers(): array {
        return pdo_drivers();
    }

    public function beginTransaction(): bool {
        return __tine_pdo_transact($this->__tine_handle(), 0) || $this->__tine_failed();
    }

    public function commit(): bool {
        return __tine_pdo_transact($this->__tine_handle(), 1) || $this->__tine_failed();
    }

    public function rollBack(): bool {
        return __tine_pdo_transact($this->__tine_handle(), 2) || $this->__tine_failed();
    }

    public function inTransaction(): bool {
        return __tine_pdo_in_transaction($this->__tine_handle());
    }

    public function exec(string $statement): int|false {
        if ($statement === '') {
            throw new ValueError('PDO::exec(): Argument #1 ($statement) must not be empty');
        }
        $count = __tine_pdo_exec($this->__tine_begin(), $statement);
        $error = $count === false ? __tine_pdo_error() : null;
        $this->__tine_pass_notices();
        return $error === null ? $count : $this->__tine_report($error);
    }

    public function prepare(string $query, array $options = []): PDOStatement|false {
        if ($query === '') {
            throw new ValueError('PDO::prepare(): Argument #1 ($query) must not be empty');
        }
        return $this->__tine_prepare($query, $options);
    }

    public function query(string $query, ?int $fetchMode = null, mixed ...$fetchModeArgs): PDOStatement|false {
        if ($query === '') {
            throw new ValueError('PDO::query(): Argument #1 ($query) must not be empty');
        }
        $statement = $this->__tine_prepare($query, []);
        if ($statement === false) {
            return false;
        }
        if ($fetchMode !== null) {
            $statement->__tine_set_mode('PDO::query', 2, $fetchMode, $fetchModeArgs);
        }
        $error = $statement->__tine_run();
        return $error === null ? $statement : $this->__tine_report($error);
    }

    public function lastInsertId(?string $name = null): string|false {
        $id = __tine_pdo_last_insert_id($this->__tine_begin(), $name);
        return $id === false ? $this->__tine_failed() : $id;
    }

    public function quote(string $string, int $type = PDO::PARAM_STR): string|false {
        $quoted = __tine_pdo_quote($this->__tine_begin(), $string, $type === self::PARAM_LOB);
        if ($quoted === false) {
            return $this->__tine_failed();
        }
        return $type & self::PARAM_STR_NATL && $this->__driver === 'mysql' ? "N$quoted" : $quoted;
    }

    public function getAttribute(int $attribute): mixed {
        $this->__tine_begin();
        $is_server = $this->__driver !== 'sqlite';
        $value = match (true) {
            $attribute === self::ATTR_ERRMODE => $this->__errorMode,
            $attribute === self::ATTR_DEFAULT_FETCH_MODE => $this->__fetchMode,
            $attribute === self::ATTR_CASE => $this->__case,
            $attribute === self::ATTR_ORACLE_NULLS => $this->__nulls,
            $attribute === self::ATTR_STRINGIFY_FETCHES => $this->__stringifies,
            $attribute === self::ATTR_PERSISTENT => $this->__isPersistent,
            $attribute === self::ATTR_DRIVER_NAME => $this->__driver,
            $attribute === self::ATTR_STATEMENT_CLASS => $this->__statementArguments === null
                ? [$this->__statementClass ?? 'PDOStatement'] : [$this->__statementClass, $this->__statementArguments],
            $is_server && $attribute === self::ATTR_EMULATE_PREPARES => $this->__emulates,
            $is_server && $attribute === self::ATTR_CLIENT_VERSION => 'Tine',
            $is_server && $attribute === self::PGSQL_ATTR_DISABLE_PREPARES => $this->__driverFlag,
            default => null,
        };
        return $value ?? $this->__tine_call('get', $attribute);
    }

    public function setAttribute(int $attribute, mixed $value): bool {
        $this->__tine_begin();
        return $this->__tine_set($attribute, $value);
    }

    public function pgsqlCopyFromArray(string $tableName, iterable $rows, string $separator = "\t", string $nullAs = '\\\\N', ?string $fields = null): bool {
        $data = '';
        foreach ($rows as $row) {
            $data .= str_ends_with("$row", "\n") ? $row : "$row\n";
        }
        return $this->__tine_copy($tableName, $fields, 'FROM STDIN', $separator, $nullAs, $data) !== false;
    }

    public function pgsqlCopyToArray(string $tableName, string $separator = "\t", string $nullAs = '\\\\N', ?string $fields = null): array|false {
        return $this->__tine_copy($tableName, $fields, 'TO STDOUT', $separator, $nullAs, '');
    }

    public function pgsqlCopyFromFile(string $tableName, string $filename, string $separator = "\t", string $nullAs = '\\\\N', ?string $fields = null): bool {
        $data = @file_get_contents($filename);
        return $data === false
            ? $this->__tine_fail('HY000', 7, 'Unable to open the file')
            : $this->__tine_copy($tableName, $fields, 'FROM STDIN', $separator, $nullAs, $data) !== false;
    }

    public function pgsqlCopyToFile(string $tableName, string $filename, string $separator = "\t", string $nullAs = '\\\\N', ?string $fields = null): bool {
        $lines = $this->__tine_copy($tableName, $fields, 'TO STDOUT', $separator, $nullAs, '');
        return $lines !== false
            && (@file_put_contents($filename, implode($lines)) !== false || $this->__tine_fail('HY000', 7, 'Unable to open the file for writing'));
    }

    public function pgsqlGetNotify(int $fetchMode = PDO::FETCH_DEFAULT, int $timeoutMilliseconds = 0): array|false {
        $mode = $fetchMode ?: $this->__fetchMode;
        if ($mode < self::FETCH_ASSOC || $mode > self::FETCH_BOTH) {
            throw new ValueError('Pdo\Pgsql::getNotify(): Argument #1 ($fetchMode) must be one of PDO::FETCH_BOTH, PDO::FETCH_ASSOC, or PDO::FETCH_NUM');
        }
        if ($timeoutMilliseconds < 0) {
            throw new ValueError('Pdo\Pgsql::getNotify(): Argument #2 ($timeoutMilliseconds) must be greater than or equal to 0');
        }
        $found = $this->__tine_call('getNotify', $timeoutMilliseconds);
        if (!is_array($found)) {
            return false;
        }
        $list = $found[2] === '' ? [$found[0], $found[1]] : $found;
        $named = ['message' => $found[0], 'pid' => $found[1]] + ($found[2] === '' ? [] : ['payload' => $found[2]]);
        return ($mode === self::FETCH_ASSOC ? [] : $list) + ($mode === self::FETCH_NUM ? [] : $named);
    }

    public function pgsqlGetPid(): int {
        return (int)$this->__tine_call('getPid');
    }

    public function sqliteCreateFunction(string $name, callable $callback, int $numArgs = -1, int $flags = 0): bool {
        return (bool)$this->__tine_call('define', 0, $name, $numArgs, $flags, $callback(...));
    }

    public function sqliteCreateAggregate(string $name, callable $step, callable $finalize, int $numArgs = -1): bool {
        $groups = [];
        $body = static function (int $group, ?array $row) use ($step, $finalize, &$groups): mixed {
            [$context, $count] = $groups[$group] ?? [null, 0];
            unset($groups[$group]);
            if ($row === null) {
                return $finalize($context, $count + 1);
            }
            $groups[$group] = [$step($context, $count + 1, ...$row), $count + 1];
            return null;
        };
        return (bool)$this->__tine_call('define', 1, $name, $numArgs, 0, $body);
    }

    public function sqliteCreateCollation(string $name, callable $callback): bool {
        return (bool)$this->__tine_call('define', 2, $name, 2, 0, $callback(...));
    }

    private function __clone() {
    }

    public function __tine_error_mode(): int {
        return $this->__errorMode;
    }

    public function __tine_pass_notices(): void {
        if ($this->__onNotice !== null) {
            $notices = __tine_pdo_call($this->__handle, 'takeNotices', true);
            // The call that lost the connection reports that.
            __tine_pdo_error();
            foreach (is_array($notices) ? $notices : [] as $notice) {
                ($this->__onNotice)($notice);
            }
        }
    }

    protected function __tine_on_notice(?Closure $callback): void {
        $this->__tine_call('takeNotices', $callback !== null);
        $this->__onNotice = $callback;
    }

    protected function __tine_call(string $name, mixed ...$arguments): mixed {
        $result = __tine_pdo_call($this->__tine_begin(), $name, ...$arguments);
        return $result === false ? $this->__tine_failed() : $result;
    }

    private function __tine_copy(string $table, ?string $fields, string $direction, string $separator, string $null, string $data): array|false {
        $options = "WITH DELIMITER E'" . addcslashes($separator[0] ?? "\t", "'\\") . "' NULL AS E'" . str_replace("'", "''", $null) . "'";
        $lines = $this->__tine_call('copy', "COPY $table" . ($fields === null ? '' : " ($fields)") . " $direction $options", $data);
        return is_array($lines) ? $lines : false;
    }

    private function __tine_handle(): mixed {
        return $this->__handle ?? throw new Error(static::class . ' object is uninitialized');
    }

    private function __tine_begin(): mixed {
        $this->__state = '00000';
        return $this->__tine_handle();
    }

    private function __tine_prepare(string $query, array $options): PDOStatement|false {
        [$class, $arguments] = [$this->__statementClass, $this->__statementArguments];
        $own = $options[self::ATTR_STATEMENT_CLASS] ?? null;
        if ($own !== null) {
            if (!__tine_is_spelled('ATTR_STATEMENT_CLASS')) {
                __tine_pdo_unspelled('ATTR_STATEMENT_CLASS');
            }
            $class = self::__tine_statement_class($own);
            $arguments = $own[1] ?? null;
        }
        $emulates = $this->__driver === 'pgsql' ? $options[self::ATTR_EMULATE_PREPARES] ?? $this->__emulates : $this->__emulates;
        $is_transient = $options[self::PGSQL_ATTR_DISABLE_PREPARES] ?? $this->__driverFlag;
        $cursor = __tine_pdo_prepare($this->__tine_begin(), $query, $emulates ? 2 : ($is_transient ? 1 : 0));
        if ($cursor === false) {
            return $this->__tine_failed();
        }
        $scrolls = $this->__driver === 'pgsql' && ($options[self::ATTR_CURSOR] ?? null) === self::CURSOR_SCROLL;
        if ($class === null) {
            return new PDOStatement()->__tine_start($this, $cursor, $query, $this->__fetchMode, $scrolls);
        }
        $statement = __tine_pdo_new_statement($class)->__tine_start($this, $cursor, $query, $this->__fetchMode, $scrolls);
        if (!__tine_pdo_construct($statement, $arguments ?? []) && $arguments) {
            throw new Error('User-supplied statement does not accept constructor arguments');
        }
        return $statement;
    }

    private static function __tine_statement_class(mixed $value): string {
        $problem = 'PDO::setAttribute(): Argument #2 ($value) PDO::ATTR_STATEMENT_CLASS';
        if (!is_array($value)) {
            throw new TypeError("$problem value must be of type array, " . get_debug_type($value) . ' given');
        }
        $class = $value[0] ?? throw new ValueError("$problem value must be an array with the format array(classname, constructor_args)");
        if (!is_string($class) || !class_exists($class)) {
            throw new TypeError("$problem class must be a valid class");
        }
        return is_a($class, 'PDOStatement', true) ? $class : throw new TypeError("$problem class must be derived from PDOStatement");
    }

    private static function __tine_number(mixed $value, string $type): int {
        if (is_int($value) || is_bool($value) || $type === 'int' && is_string($value) && is_numeric($value)) {
            return (int)$value;
        }
        throw new TypeError("Attribute value must be of type $type for selected attribute, " . get_debug_type($value) . ' given');
    }

    private static function __tine_choice(mixed $value, string $problem): int {
        $choice = self::__tine_number($value, 'int');
        return $choice >= 0 && $choice <= 2 ? $choice : throw new ValueError("PDO::setAttribute(): Argument #2 (\$value) $problem");
    }

    private function __tine_set(int $attribute, mixed $value): bool {
        $is_server = $this->__driver !== 'sqlite';
        if ($attribute === self::ATTR_ERRMODE) {
            $this->__errorMode = self::__tine_choice($value, 'must be one of the PDO::ERRMODE_* constants');
        } elseif ($attribute === self::ATTR_CASE) {
            $this->__case = self::__tine_choice($value, 'must be one of the PDO::CASE_* constants');
        } elseif ($attribute === self::ATTR_ORACLE_NULLS) {
            $this->__nulls = self::__tine_number($value, 'int');
        } elseif ($attribute === self::ATTR_STRINGIFY_FETCHES) {
            $this->__stringifies = self::__tine_number($value, 'bool') !== 0;
        } elseif ($attribute === self::ATTR_DEFAULT_FETCH_MODE) {
            $this->__fetchMode = self::__tine_number($value, 'int')
                ?: throw new ValueError('PDO::setAttribute(): Argument #2 ($value) must be a bitmask of PDO::FETCH_* constants');
        } elseif ($attribute === self::ATTR_STATEMENT_CLASS) {
            if (!__tine_is_spelled('ATTR_STATEMENT_CLASS')) {
                __tine_pdo_unspelled('ATTR_STATEMENT_CLASS');
            }
            $this->__statementClass = self::__tine_statement_class($value);
            $this->__statementArguments = $value[1] ?? null;
        } elseif ($is_server && $attribute === self::ATTR_EMULATE_PREPARES) {
            $this->__emulates = self::__tine_number($value, 'bool') !== 0;
        } elseif ($is_server && $attribute === self::PGSQL_ATTR_DISABLE_PREPARES) {
            $this->__driverFlag = self::__tine_number($value, 'bool') !== 0;
        } elseif ($this->__driver === 'mysql' && $attribute === self::MYSQL_ATTR_DIRECT_QUERY) {
            $this->__emulates = self::__tine_number($value, 'bool') !== 0;
        } elseif (!__tine_pdo_call($this->__handle, 'set', $attribute, $value)) {
            $error = __tine_pdo_error();
            return isset($error[1]) && $this->__tine_report($error);
        }
        __tine_pdo_style($this->__handle, $this->__case, $this->__nulls, $this->__stringifies);
        return true;
    }
}

/** What makes a program much larger is compiled in only if its source has the constant's name. */
function __tine_pdo_unspelled(string $constant): never {
    throw new Error("This program was compiled without PDO::$constant: write that name in place of its number");
}
