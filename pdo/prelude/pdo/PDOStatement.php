<?php

class PDOStatement implements IteratorAggregate {
    use __TinePdoErrors;

    public string $queryString;
    #[__TinePlain] private mixed $__cursor = null;
    #[__TinePlain] private ?PDO $__connection = null;
    #[__TinePlain] private bool $__scrolls = false;
    /** By position from 0, or by name with its colon. `bindParam` puts references here. */
    #[__TinePlain] private array $__values = [];
    #[__TinePlain] private array $__types = [];
    /** What `bindColumn` was given, by position from 1 or by name. */
    #[__TinePlain] private array $__targets = [];
    #[__TinePlain] private array $__targetTypes = [];
    #[__TinePlain] private int $__mode = PDO::FETCH_BOTH;
    #[__TinePlain] private int $__column = 0;
    #[__TinePlain] private ?string $__class = null;
    #[__TinePlain] private array $__arguments = [];
    #[__TinePlain] private ?object $__into = null;

    public function bindValue(string|int $param, mixed $value, int $type = PDO::PARAM_STR): bool {
        $key = $this->__tine_key('bindValue', $param);
        $this->__values[$key] = &$value;
        $this->__types[$key] = $type;
        return true;
    }

    public function bindParam(string|int $param, mixed &$var, int $type = PDO::PARAM_STR, int $maxLength = 0, mixed $driverOptions = null): bool {
        $key = $this->__tine_key('bindParam', $param);
        $this->__values[$key] = &$var;
        $this->__types[$key] = $type;
        return true;
    }

    public function bindColumn(string|int $column, mixed &$var, int $type = PDO::PARAM_STR, int $maxLength = 0, mixed $driverOptions = null): bool {
        if ($column === '' || is_int($column) && $column < 1) {
            $problem = $column === '' ? 'must not be empty' : 'must be greater than or equal to 1';
            throw new ValueError("PDOStatement::bindColumn(): Argument #1 (\$column) $problem");
        }
        $names = __tine_pdo_names($this->__tine_cursor());
        if (is_string($column) && $names && !in_array($column, $names, true)) {
            return $this->__tine_fail('HY000', null, "Did not find column name \"$column\" in the defined columns; it will not be bound");
        }
        $this->__targets[$column] = &$var;
        $this->__targetTypes[$column] = $type;
        return true;
    }

    public function execute(?array $params = null): bool {
        if ($params !== null) {
            $this->__values = $params;
            $this->__types = [];
        }
        $error = $this->__tine_run();
        return $error === null || $this->__tine_report($error);
    }

    public function fetch(int $mode = PDO::FETCH_DEFAULT, int $cursorOrientation = PDO::FETCH_ORI_NEXT, int $cursorOffset = 0): mixed {
        $cursor = $this->__tine_begin();
        if ($this->__scrolls) {
            __tine_pdo_scroll($cursor, $cursorOrientation, $cursorOffset);
        }
        $mode = $mode ?: $this->__mode;
        if ($mode >= PDO::FETCH_ASSOC && $mode <= PDO::FETCH_BOTH && !$this->__targets) {
            return (__tine_pdo_fetch($cursor, $mode) ?? false) ?: $this->__tine_failed();
        }
        self::__tine_check_mode('PDOStatement::fetch', 1, $mode);
        $row = $this->__tine_row();
        return $row === null ? false : $this->__tine_value($row, $mode, 0, $this->__column, $this->__class, $this->__arguments);
    }

    public function fetchColumn(int $column = 0): mixed {
        $row = $this->__tine_row();
        return $row === null ? false : self::__tine_column($row, $column);
    }

    public function fetchObject(?string $class = 'stdClass', array $constructorArgs = []): object|false {
        if ($class !== null && !class_exists($class)) {
            throw new TypeError("PDOStatement::fetchObject(): Argument #1 (\$class) must be a class name derived from stdClass, $class given");
        }
        $row = $this->__tine_row();
        return $row === null ? false : $this->__tine_object($row, 0, $class ?? 'stdClass', $constructorArgs, false);
    }

    public function fetchAll(int $mode = PDO::FETCH_DEFAULT, mixed ...$args): array {
        $cursor = $this->__tine_begin();
        [$column, $class, $arguments] = [$this->__column, $this->__class, $this->__arguments];
        $is_default = ($mode & 15) === PDO::FETCH_DEFAULT;
        $mode |= $is_default ? $this->__mode : 0;
        if ($mode >= PDO::FETCH_ASSOC && $mode <= PDO::FETCH_BOTH && !$args && !$this->__targets) {
            return __tine_pdo_fetch_all($cursor, $mode) ?: ($this->__tine_failed() ?: []);
        }
        self::__tine_check_mode('PDOStatement::fetchAll', 1, $mode);
        [$kind, $groups, $given] = [$mode & 15, ($mode & (PDO::FETCH_GROUP | PDO::FETCH_UNIQUE)) !== 0, count($args) + 1];
        $most = match ($is_default ? 0 : $kind) { PDO::FETCH_CLASS => 3, PDO::FETCH_COLUMN, PDO::FETCH_FUNC => 2, default => 1 };
        if ($given > $most || $kind === PDO::FETCH_FUNC && $given < 2) {
            throw new ArgumentCountError("PDOStatement::fetchAll() expects exactly $most argument" . ($most > 1 ? 's' : '') . " for the fetch mode provided, $given given");
        }
        if (!$is_default && $kind === PDO::FETCH_CLASS) {
            $class = isset($args[0]) ? self::__tine_class_argument('PDOStatement::fetchAll', 2, $args[0]) : 'stdClass';
            $arguments = $args[1] ?? [];
        } elseif (!$is_default && $kind === PDO::FETCH_COLUMN) {
            $column = $args ? self::__tine_column_argument('PDOStatement::fetchAll', 2, $args[0]) : (int)$groups;
        }
        $all = [];
        while (($row = $this->__tine_row()) !== null) {
            if ($kind === PDO::FETCH_KEY_PAIR) {
                $pair = $this->__tine_value($row, $kind, 0, 0, null, []);
                if (!is_array($pair)) {
                    break;
                }
                $all[is_int($row[0]) ? $row[0] : (string)$row[0]] = $row[1];
                continue;
            }
            if ($kind !== PDO::FETCH_FUNC) {
                $value = $this->__tine_value($row, $mode, (int)$groups, $column, $class, $arguments);
            } elseif (__tine_is_spelled('FETCH_FUNC')) {
                $value = call_user_func_array($args[0], array_slice($row, (int)$groups));
            } else {
                __tine_pdo_unspelled('FETCH_FUNC');
            }
            if (!$groups) {
                $all[] = $value;
            } elseif ($mode & PDO::FETCH_UNIQUE) {
                $all[(string)$row[0]] = $value;
            } else {
                $all[(string)$row[0]][] = $value;
            }
        }
        return $all;
    }

    public function getIterator(): Iterator {
        while (true) {
            $mode = $this->__mode;
            if ($mode >= PDO::FETCH_ASSOC && $mode <= PDO::FETCH_BOTH && !$this->__targets) {
                $row = __tine_pdo_fetch($this->__tine_begin(), $mode);
                if (!is_array($row)) {
                    $this->__tine_failed();
                    return;
                }
                yield $row;
            } elseif (($row = $this->__tine_row()) !== null) {
                yield $this->__tine_value($row, $mode, 0, $this->__column, $this->__class, $this->__arguments);
            } else {
                return;
            }
        }
    }

    public function setFetchMode(int $mode, mixed ...$args): true {
        $this->__tine_set_mode('PDOStatement::setFetchMode', 1, $mode, $args);
        return true;
    }

    public function rowCount(): int {
        return __tine_pdo_row_count($this->__tine_cursor());
    }

    public function columnCount(): int {
        return __tine_pdo_column_count($this->__tine_cursor());
    }

    public function getColumnMeta(int $column): array|false {
        if ($column < 0) {
            throw new ValueError('PDOStatement::getColumnMeta(): Argument #1 ($column) must be greater than or equal to 0');
        }
        return __tine_pdo_column_meta($this->__tine_begin(), $column) ?: $this->__tine_failed();
    }

    public function nextRowset(): bool {
        return __tine_pdo_next_rowset($this->__tine_begin()) || $this->__tine_failed();
    }

    public function closeCursor(): bool {
        return __tine_pdo_close_cursor($this->__tine_begin()) || $this->__tine_failed();
    }

    public function getAttribute(int $name): mixed {
        return __tine_pdo_statement_attribute($this->__tine_begin(), $name)
            ?? $this->__tine_fail('IM001', null, "This driver doesn't support getting that attribute");
    }

    public function setAttribute(int $attribute, mixed $value): bool {
        return $this->__tine_fail('IM001', null, "This driver doesn't support setting attributes");
    }

    public function debugDumpParams(): ?bool {
        echo 'SQL: [', strlen($this->queryString), "] $this->queryString\nParams:  ", count($this->__values), "\n";
        foreach ($this->__values as $key => $_) {
            $name = is_int($key) ? '' : ':' . ltrim($key, ':');
            echo is_int($key) ? "Key: Position #$key:\nparamno=$key" : 'Key: Name: [' . strlen($name) . "] $name\nparamno=-1";
            echo "\nname=[", strlen($name), "] \"$name\"\nis_param=1\nparam_type=", $this->__types[$key] ?? PDO::PARAM_STR, "\n";
        }
        return null;
    }

    private function __clone() {
    }

    public function __tine_start(PDO $connection, mixed $cursor, string $query, int $mode, bool $scrolls): static {
        $this->__connection = $connection;
        $this->__cursor = $cursor;
        $this->queryString = $query;
        $this->__mode = $mode;
        $this->__scrolls = $scrolls;
        return $this;
    }

    /** Gives the error, unreported. */
    public function __tine_run(): ?array {
        $error = __tine_pdo_execute($this->__tine_begin(), $this->__values, $this->__types) ? null : __tine_pdo_error();
        $this->__connection->__tine_pass_notices();
        return $error;
    }

    /** `$position` is that of the mode among the arguments of `$function`. */
    public function __tine_set_mode(string $function, int $position, int $mode, array $args): void {
        self::__tine_check_mode($function, $position, $mode);
        $names_class = ($mode & (15 | PDO::FETCH_CLASSTYPE)) === PDO::FETCH_CLASS;
        $least = $position + (int)($names_class || ($mode & 15) === PDO::FETCH_COLUMN || ($mode & 15) === PDO::FETCH_INTO);
        [$given, $most] = [$position + count($args), $least + (int)$names_class];
        if ($given < $least || $given > $most) {
            $expected = $names_class ? ($given < $least ? "at least $least" : "at most $most") : "exactly $least";
            throw new ArgumentCountError("$function() expects $expected arguments for the fetch mode provided, $given given");
        }
        [$this->__class, $this->__arguments, $this->__column] = [null, [], 0];
        if ($names_class) {
            $this->__class = self::__tine_class_argument($function, $position + 1, $args[0]);
            $this->__arguments = $args[1] ?? [];
        } elseif (($mode & 15) === PDO::FETCH_COLUMN) {
            $this->__column = self::__tine_column_argument($function, $position + 1, $args[0]);
        } elseif (($mode & 15) === PDO::FETCH_INTO) {
            $this->__into = is_object($args[0]) ? $args[0] : throw self::__tine_mistyped($function, $position + 1, 'object', $args[0]);
        }
        $this->__mode = $mode ?: $this->__mode;
    }

    private function __tine_error_mode(): int {
        return $this->__connection?->__tine_error_mode() ?? PDO::ERRMODE_EXCEPTION;
    }

    private function __tine_cursor(): mixed {
        return $this->__cursor ?? throw new Error(static::class . ' object is uninitialized');
    }

    private function __tine_begin(): mixed {
        $this->__state = '00000';
        return $this->__tine_cursor();
    }

    private function __tine_key(string $method, string|int $param): string|int {
        if ($param === '' || is_int($param) && $param < 1) {
            $problem = $param === '' ? 'must not be empty' : 'must be greater than or equal to 1';
            throw new ValueError("PDOStatement::$method(): Argument #1 (\$param) $problem");
        }
        return is_int($param) ? $param - 1 : ($param[0] === ':' ? $param : ":$param");
    }

    private static function __tine_check_mode(string $function, int $position, int $mode): void {
        $fetches_all = $function === 'PDOStatement::fetchAll';
        $problem = match (true) {
            $mode < 0 || $mode >= PDO::FETCH_SERIALIZE || ($mode & 31) > PDO::FETCH_KEY_PAIR => 'must be a bitmask of PDO::FETCH_* constants',
            $mode >= PDO::FETCH_CLASSTYPE && ($mode & 15) !== PDO::FETCH_CLASS
                => 'cannot use PDO::FETCH_CLASSTYPE, PDO::FETCH_PROPS_LATE, or PDO::FETCH_SERIALIZE fetch flags with a fetch mode other than PDO::FETCH_CLASS',
            !$fetches_all && ($mode & 15) === PDO::FETCH_FUNC => 'PDO::FETCH_FUNC can only be used with PDOStatement::fetchAll()',
            $fetches_all && ($mode & 15) === PDO::FETCH_LAZY => 'PDO::FETCH_LAZY cannot be used with PDOStatement::fetchAll()',
            $fetches_all && ($mode & 15) === PDO::FETCH_INTO => 'PDO::FETCH_INTO cannot be used with PDOStatement::fetchAll()',
            default => null,
        };
        if ($problem !== null) {
            throw new ValueError("$function(): Argument #$position (" . ($position === 1 ? '$mode' : '$fetchMode') . ") $problem");
        }
    }

    private static function __tine_mistyped(string $function, int $position, string $type, mixed $given): TypeError {
        return new TypeError("$function(): Argument #$position must be of type $type, " . get_debug_type($given) . ' given');
    }

    private static function __tine_class_argument(string $function, int $position, mixed $class): string {
        if (!is_string($class)) {
            throw self::__tine_mistyped($function, $position, 'string', $class);
        }
        return class_exists($class) ? $class : throw new TypeError("$function(): Argument #$position must be a valid class");
    }

    private static function __tine_column_argument(string $function, int $position, mixed $column): int {
        if (!is_int($column)) {
            throw self::__tine_mistyped($function, $position, 'int', $column);
        }
        return $column >= 0 ? $column : throw new ValueError("$function(): Argument #$position must be greater than or equal to 0");
    }

    private static function __tine_column(array $row, int $column): mixed {
        if ($column < 0 || $column >= count($row)) {
            throw new ValueError($column < 0 ? 'Column index must be greater than or equal to 0' : 'Invalid column index');
        }
        return $row[$column];
    }

    /** The next row as a list, which bound columns get too. */
    private function __tine_row(): ?array {
        $row = __tine_pdo_fetch($this->__tine_begin(), PDO::FETCH_NUM);
        if (!is_array($row)) {
            $this->__tine_failed();
            return null;
        }
        foreach ($this->__targetTypes as $column => $type) {
            $index = is_int($column) ? $column - 1 : array_search($column, __tine_pdo_names($this->__cursor), true);
            if ($index !== false) {
                $value = self::__tine_column($row, $index);
                $this->__targets[$column] = match ($value === null ? PDO::PARAM_NULL : $type) {
                    PDO::PARAM_NULL => null,
                    PDO::PARAM_INT => (int)$value,
                    PDO::PARAM_BOOL => (bool)$value,
                    PDO::PARAM_STR => is_resource($value) ? stream_get_contents($value) : (is_bool($value) ? (string)(int)$value : (string)$value),
                    PDO::PARAM_LOB => is_string($value) ? __tine_pdo_stream($value) : $value,
                    default => $value,
                };
            }
        }
        return $row;
    }

    /** `$skipped` columns at the start have been taken for grouping. */
    private function __tine_value(array $row, int $mode, int $skipped, int $column, ?string $class, array $arguments): mixed {
        switch ($mode & 15) {
            case PDO::FETCH_COLUMN:
                return self::__tine_column($row, $column);
            case PDO::FETCH_OBJ:
                return $this->__tine_object($row, $skipped, 'stdClass', [], false);
            case PDO::FETCH_BOUND:
                return true;
            case PDO::FETCH_KEY_PAIR:
                return count($row) === 2
                    ? [is_int($row[0]) ? $row[0] : (string)$row[0] => $row[1]]
                    : $this->__tine_fail('HY000', null, 'PDO::FETCH_KEY_PAIR fetch mode requires the result set to contain exactly 2 columns.');
            case PDO::FETCH_NAMED:
                $named = [];
                foreach (array_slice(__tine_pdo_names($this->__cursor), $skipped, null, true) as $index => $name) {
                    $named[$name][] = $row[$index];
                }
                return array_map(static fn(array $values): mixed => count($values) > 1 ? $values : $values[0], $named);
            case PDO::FETCH_CLASS:
                if ($mode & PDO::FETCH_CLASSTYPE) {
                    if (!__tine_is_spelled('FETCH_CLASSTYPE')) {
                        __tine_pdo_unspelled('FETCH_CLASSTYPE');
                    }
                    $class = (string)self::__tine_column($row, $skipped++);
                    $class = class_exists($class) ? $class : 'stdClass';
                }
                return $class === null
                    ? $this->__tine_fail('HY000', null, 'No fetch class specified')
                    : $this->__tine_object($row, $skipped, $class, $arguments, ($mode & PDO::FETCH_PROPS_LATE) !== 0);
            case PDO::FETCH_INTO:
                if (!__tine_is_spelled('FETCH_INTO')) {
                    __tine_pdo_unspelled('FETCH_INTO');
                }
                $into = $this->__into;
                if ($into === null) {
                    return $this->__tine_fail('HY000', null, 'No fetch-into object specified.');
                }
                foreach (__tine_pdo_shape($this->__cursor, $row, PDO::FETCH_ASSOC, 0) as $name => $value) {
                    $into->$name = $value;
                }
                return $into;
            case PDO::FETCH_LAZY:
                if (!__tine_is_spelled('FETCH_LAZY')) {
                    __tine_pdo_unspelled('FETCH_LAZY');
                }
                return new PDORow($this->queryString, __tine_pdo_shape($this->__cursor, $row, PDO::FETCH_ASSOC, 0), $row);
            default:
                return __tine_pdo_shape($this->__cursor, $row, $mode & 15, $skipped);
        }
    }

    private function __tine_object(array $row, int $skipped, string $class, array $arguments, bool $fills_late): object {
        $properties = __tine_pdo_shape($this->__cursor, $row, PDO::FETCH_ASSOC, $skipped);
        if ($class === 'stdClass') {
            return (object)$properties;
        }
        $object = __tine_pdo_new_row($class);
        if (!$fills_late) {
            __tine_pdo_fill($object, $properties);
        }
        if (!__tine_pdo_construct($object, $arguments) && $arguments) {
            throw new ValueError("The class $class has no constructor to take the arguments");
        }
        if ($fills_late) {
            __tine_pdo_fill($object, $properties);
        }
        return $object;
    }
}

final class PDORow implements ArrayAccess {
    public function __construct(public string $queryString, private array $__named, private array $__listed) {
    }

    public function __get(string $name): mixed {
        return $this->offsetGet($name);
    }

    public function __isset(string $name): bool {
        return $this->offsetGet($name) !== null;
    }

    public function __set(string $name, mixed $value): void {
        throw new Error('Cannot write to PDORow property');
    }

    public function __debugInfo(): array {
        return ['queryString' => $this->queryString] + $this->__named;
    }

    public function offsetGet(mixed $offset): mixed {
        return $this->__listed[$offset] ?? $this->__named[$offset] ?? null;
    }

    public function offsetExists(mixed $offset): bool {
        return $this->offsetGet($offset) !== null;
    }

    public function offsetSet(mixed $offset, mixed $value): void {
        throw new Error('Cannot write to PDORow offset');
    }

    public function offsetUnset(mixed $offset): void {
        throw new Error('Cannot delete PDORow offset');
    }
}
