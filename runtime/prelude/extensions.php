<?php

// Which of PHP's extensions a built-in belongs to.

final class __TineExtension {
    /** In PHP's order, each with patterns for its constants, functions and classes. `standard` has the rest. */
    private const array MEMBERS = [
        'Core' => [
            'E_|DEBUG_BACKTRACE|ZEND_|PHP_(?!ROUND|URL|QUERY|SESSION)|UPLOAD_ERR|DEFAULT_INCLUDE|(TRUE|FALSE|NULL|STD(IN|OUT|ERR))$',
            'zend_|func_|gc_|get_(class|called|parent|object|mangled|declared|defined|included|required|resource|loaded|extension|error_h|exception_h)|(re)?s\w+_(error|exception)_handler'
                . '|(str(len|n?(case)?cmp)|error_reporting|defined?|is_a|is_subclass_of|(method|property|class|interface|trait|enum|function)_exists|class_alias|(trigger|user)_error|debug_(print_)?backtrace|extension_loaded|clone|exit|die)$',
            '',
        ],
        'date' => ['DATE_|SUNFUNCS_', 'date|timezone_|(strtotime|idate|gmdate|(gm)?mktime|checkdate|(gm)?strftime|time|localtime|getdate)$', 'Date'],
        'openssl' => ['OPENSSL_', 'openssl_', '(?!)'],
        'pcre' => ['PREG_|PCRE_', 'preg_', '(?!)'],
        'zlib' => ['ZLIB_|FORCE_(GZIP|DEFLATE)', 'gz|zlib_|readgzfile|(de|in)flate_', '(De|In)flateContext'],
        'bcmath' => ['(?!)', 'bc', 'BcMath\\\\'],
        'calendar' => ['CAL_', 'cal_|easter_|jd|\w+tojd', '(?!)'],
        'ctype' => ['(?!)', 'ctype_', '(?!)'],
        'curl' => ['CURL', 'curl_', 'C(url|URL)'],
        'json' => ['JSON_', 'json_', 'Json'],
        'mbstring' => ['MB_', 'mb_', '(?!)'],
        'filter' => ['FILTER_|INPUT_', 'filter_', 'Filter\\\\'],
        'gmp' => ['GMP_', 'gmp_', 'GMP'],
        'hash' => ['HASH_', 'hash(_|$)', 'HashContext'],
        'iconv' => ['ICONV_', 'iconv', '(?!)'],
        'intl' => ['GRAPHEME_', 'grapheme_|normalizer_', 'Normalizer'],
        'session' => ['PHP_SESSION_', 'session_', 'Session'],
        'pcntl' => ['SIG|W(NOHANG|UNTRACED|CONTINUED)|PCNTL_', 'pcntl_', '(?!)'],
        'standard' => ['', '', '(__PHP_Incomplete_Class|AssertionError|RoundingMode|Directory|php_user_filter|StreamBucket)$'],
        'PDO' => ['(?!)', 'pdo_', 'P(DO|do)'],
        'posix' => ['POSIX_', 'posix_', '(?!)'],
        'random' => ['MT_RAND', 'mt_|random_|(s?rand|getrandmax|lcg_value)$', 'Random\\\\'],
        'Reflection' => ['(?!)', '(?!)', 'Reflect|PropertyHookType'],
        'SPL' => [
            '(?!)', 'spl_|iterator_|class_(implements|parents|uses)',
            'Spl|ArrayObject|(?!Internal)\w+Iterator$|(Logic|Runtime|Bad\w+Call|Domain|InvalidArgument|Length|OutOf\w+|Overflow|Range|Underflow|UnexpectedValue)Exception',
        ],
        'tokenizer' => ['T_|TOKEN_', 'token_', 'PhpToken'],
        'uri' => ['(?!)', '(?!)', 'Uri\\\\'],
    ];
    public const int CONSTANT = 0;
    public const int FUNCTION = 1;
    public const int CLASS_NAME = 2;

    public static function of(int $kind, string $name): string {
        $has = static fn (array $patterns, string $_): bool => $patterns[$kind] !== '' && preg_match("/^(?:$patterns[$kind])/", $name);
        return array_find_key(self::MEMBERS, $has) ?? ($kind === self::CLASS_NAME ? 'Core' : 'standard');
    }

    public static function grouped(array $constants): array {
        $groups = array_fill_keys(array_keys(self::MEMBERS), []);
        foreach ($constants as $name => $value) {
            $groups[self::of(self::CONSTANT, $name)][$name] = $value;
        }
        return array_filter($groups);
    }
}

function get_defined_functions(bool $exclude_disabled = true): array {
    return ['internal' => explode(' ', __tine_builtin_functions()), 'user' => __tine_user_functions()];
}

function get_defined_constants(bool $categorize = false): array {
    [$builtIn, $user] = __tine_defined_constants();
    $builtIn += __tine_extension_constants();
    return $categorize ? __TineExtension::grouped($builtIn) + array_filter(['user' => $user]) : $builtIn + $user;
}

function get_extension_funcs(string $extension): array|false {
    $extension = strcasecmp($extension, 'zend') === 0 ? 'Core' : $extension;
    $isIn = static fn (string $name): bool => strcasecmp(__TineExtension::of(__TineExtension::FUNCTION, $name), $extension) === 0;
    return extension_loaded($extension) ? (array_values(array_filter(explode(' ', __tine_builtin_functions()), $isIn)) ?: false) : false;
}
