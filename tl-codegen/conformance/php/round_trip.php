<?php
// Fetches each case, compares the objects with its JSON, and stores them again.

require __DIR__ . '/runtime.php';

function is_empty(mixed $value): bool {
    return in_array($value, [null, 0, 0.0, '', false, [], true], true);
}

/** Whether $value says what tlgen's $json does. PHP has no wrapper for a union, a Maybe or a flattened type. */
function matches(mixed $value, mixed $json): bool {
    if (is_object($value) && (is_string($json) || (is_array($json) && isset($json['type']) && count($json) <= 2))) {
        $name = is_string($json) ? $json : $json['type'];
        if (is_string($name) && str_contains($value::class, '\\' . strtr($name, '.', '_'))) {
            return is_string($json) || !isset($json['value']) || matches($value, $json['value']);
        }
    }
    $fields = is_object($value) ? get_object_vars($value) : $value;
    if (is_object($value) && array_keys($fields) === ['arg0'] && matches($fields['arg0'], $json)) {
        return true;
    }
    if (!is_array($json)) {
        return match (true) {
            is_float($value) && is_string($json) => $json === (is_nan($value) ? 'NaN' : ($value > 0 ? '+Inf' : '-Inf')),
            is_float($value) => $value == $json || pack('g', $value) === pack('g', $json),
            default => $value === $json || (is_string($value) && bin2hex($value) === $json),
        };
    }
    if (isset($json['base64'])) {
        return $value === base64_decode($json['base64']);
    }
    if (is_array($fields) && array_diff_key($json, $fields) === []) {
        $agrees = fn(mixed $field, int|string $key): bool => isset($json[$key]) ? matches($field, $json[$key]) : is_empty($field);
        if (array_all($fields, $agrees)) {
            return true;
        }
    }
    unset($json['ok']);
    return $json === [] ? is_empty($value) : count($json) === 1 && matches($value, array_first($json));
}

$cases = json_decode(file_get_contents("$argv[1]/../cases.json"), true, flags: JSON_THROW_ON_ERROR);
$failures = 0;
foreach ($cases as $case) {
    try {
        $value = $request = Buffer::fetch($case['request'], fetch_any_request(...));
        $same = Buffer::store($request->tineStore(...)) === $case['request'];
        if (isset($case['result'])) {
            $result = Buffer::fetch($case['result'], $request->tineFetchResult(...));
            $value = $request::result(new VK\TL\_common\Types\rpcResponseOk($result));
            $same = $same && Buffer::store(fn() => $request->tineStoreResult($result)) === $case['result'];
        }
        $problem = !$same ? 'other bytes' : (isset($case['json']) && !matches($value, $case['json']) ? 'other values' : null);
    } catch (Throwable $error) {
        $problem = $error->getMessage();
    }
    if ($problem !== null) {
        $failures++;
        echo "\n  {$case['place']}: $problem";
    }
}
echo count($cases), ' cases, ', count(array_filter(array_column($cases, 'json'), fn(mixed $json): bool => $json !== null)), " of them vectors; $failures failed\n";
exit($failures === 0 ? 0 : 1);
