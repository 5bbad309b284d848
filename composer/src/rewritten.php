<?php // tine:polyfill
// What the code from `Rewriter` calls.

namespace Tine\Polyfills;

/** A closure that takes the arguments of `$callee`, references included, and forks the call. */
function forking(\Closure $callee): \Closure {
    $parameters = (new \ReflectionFunction($callee))->getParameters();
    if (!array_filter($parameters, static fn($parameter): bool => $parameter->isPassedByReference())) {
        return static fn(mixed ...$arguments): int => Scheduler::start($callee, $arguments);
    }
    // Only a declaration can say which arguments are references.
    static $makers = [];
    $declared = $collected = $rest = '';
    foreach ($parameters as $parameter) {
        $variable = '$' . $parameter->name;
        $declared .= $parameter->isPassedByReference() ? '&' : '';
        $declared .= $parameter->isVariadic() ? "...$variable" : "$variable = \\Tine\\Polyfills\\Omitted::Value, ";
        $parameter->isVariadic() ? $rest = $variable : $collected .= "'$parameter->name' => &$variable, ";
    }
    $call = "\\Tine\\Polyfills\\start_given(\$__callee, [$collected], " . ($rest ?: '[]') . ')';
    return ($makers[$declared] ??= eval("return static fn(\$__callee) => static fn($declared) => $call;"))($callee);
}

enum Omitted {
    case Value;
}

function start_given(\Closure $callee, array $named, array $rest): int {
    $given = array_filter($named, static fn(mixed $value): bool => $value !== Omitted::Value);
    return Scheduler::start($callee, array_merge(count($given) === count($named) ? array_values($given) : $given, $rest));
}

function sleep(int $seconds): int {
    $seconds < 0 ? \sleep($seconds) : \sched_yield_sleep($seconds);
    return 0;
}

function usleep(int $microseconds): void {
    $microseconds < 0 ? \usleep($microseconds) : \sched_yield_sleep($microseconds / 1e6);
}
