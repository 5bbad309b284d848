<?php
// What a program can ask about itself: classes, functions, Reflection, handlers, output buffers and settings.

namespace Shop;

use Closure;
use ReflectionClass;
use ReflectionEnum;
use ReflectionFunction;
use ReflectionMethod;
use ReflectionProperty;
use Throwable;

function attempt(Closure $action): void {
    try {
        echo str_replace(__FILE__, 'FILE', json_encode($action(), JSON_UNESCAPED_SLASHES)), "\n";
    } catch (Throwable $e) {
        echo $e::class, ': ', $e->getMessage(), "\n";
    }
}

interface Priced {
    public const CURRENCY = 'EUR';
}

trait Tagged {
    public array $tags = [];
}

abstract class Item implements Priced {
    private int $secret = 1;
    protected static int $made = 0;

    abstract public function price(int|float $tax = 0.5, string ...$codes): ?float;

    private function hidden(): string {
        return 'hidden ' . $this->secret;
    }
}

final class Book extends Item {
    use Tagged;

    protected const PAGES = 100;

    public function __construct(public readonly string $title = 'Untitled', private ?Book $sequel = null) {
        self::$made++;
    }

    public function price(int|float $tax = 0.5, string ...$codes): ?float {
        return 10 + $tax + count($codes);
    }

    public static function make(): static {
        return new static('Made');
    }
}

enum Size: int {
    case Small = 1;
    case Large = 2;
}

function classes(): void {
    $book = new Book();
    attempt(fn() => [get_parent_class($book), class_implements($book), class_parents(Book::class), class_uses($book)]);
    attempt(fn() => [get_class_methods($book), get_class_vars(Book::class), get_object_vars($book)]);
    attempt(fn() => [method_exists($book, 'HIDDEN'), method_exists(Book::class, 'hidden'), property_exists($book, 'secret')]);
    attempt(fn() => [is_a(Book::class, Item::class, true), is_subclass_of($book, Book::class), enum_exists(Size::class)]);
    attempt(fn() => [class_exists(Priced::class), interface_exists(Priced::class), trait_exists(Tagged::class)]);
    attempt(fn() => [class_alias(Book::class, 'Volume'), get_class(new ('Volume')())]);
    attempt(fn() => [is_callable([$book, 'hidden']), is_callable('Shop\Book::make', false, $name), $name, is_callable('a b', true)]);
    attempt(fn() => [call_user_func([$book, 'price'], tax: 2), call_user_func_array('Shop\Book::make', [])]);
    attempt(fn() => [define('Shop\LIMIT', [1]), constant('shop\LIMIT'), defined('Shop\Book::PAGES'), constant('Shop\Size::Large')]);
    attempt(fn() => Closure::bind(fn() => $this->hidden(), $book, Item::class)());
    attempt(fn() => (fn(string $suffix) => $this->sequel . $suffix)->call($book, '!'));
    $loader = function (string $class): void {
        echo "load($class) ";
        if ($class === 'Shop\Late') {
            class Late {}
        }
    };
    spl_autoload_register($loader);
    attempt(fn() => [class_exists('Shop\Late', false), new Late(), class_exists('Nope'), spl_autoload_unregister($loader)]);
}

function reflection(): void {
    $class = new ReflectionClass(Book::class);
    attempt(fn() => [$class->getShortName(), $class->getNamespaceName(), $class->isFinal(), $class->getParentClass()->isAbstract()]);
    attempt(fn() => [$class->getMethods(), $class->getProperties(), $class->getConstants(), $class->getDefaultProperties()]);
    attempt(fn() => [$class->newInstance(title: 'Named'), $class->newInstanceWithoutConstructor(), $class->getStaticProperties()]);
    attempt(fn() => $class->getMethod('missing'));
    attempt(fn() => new ReflectionClass('Missing'));
    foreach ([...$class->getConstructor()->getParameters(), ...$class->getMethod('price')->getParameters()] as $parameter) {
        attempt(fn() => [
            $parameter->getName(), (string)$parameter->getType(), $parameter->getType()::class, $parameter->allowsNull(),
            $parameter->isPromoted(), $parameter->isDefaultValueAvailable() ? $parameter->getDefaultValue() : 'none',
        ]);
    }
    attempt(function () {
        [$book, $secret] = [new Book(), new ReflectionProperty(Item::class, 'secret')];
        $secret->setValue($book, '42');
        return [$secret->getValue($book), (new ReflectionMethod(Item::class, 'hidden'))->invoke($book), $secret->getModifiers()];
    });
    $function = new ReflectionFunction(fn(array &$items, int $limit = 3): never => exit($class->name));
    attempt(fn() => [$function->getNumberOfRequiredParameters(), $function->getReturnType()->getName(), $function->getClosureUsedVariables()]);
    attempt(fn() => array_map(fn($case) => [$case->name, $case->getBackingValue()], (new ReflectionEnum(Size::class))->getCases()));
}

function failing(int $divisor): int {
    return array_map(fn(int $n): int => $n % $divisor, [1])[0];
}

function diagnostics(): void {
    attempt(function () {
        try {
            failing(0);
        } catch (Throwable $e) {
            return [(string)$e, $e->getTrace()[1]];
        }
    });
    attempt(function () {
        set_error_handler(fn(int $level, string $message) => print("handled($message, " . error_reporting() . ') '), E_USER_NOTICE);
        @trigger_error('quiet');
        restore_error_handler();
        $none = [];
        return [@$none['key'], error_get_last()];
    });
    attempt(function () {
        ini_set('display_errors', '1');
        ob_start(fn(string $text, int $phase): string => "[$phase:" . strtoupper($text) . ']');
        echo 'outer ';
        ob_flush();
        ob_start();
        trigger_error('shown', E_USER_WARNING);
        $log = [ob_get_level(), ['buffer_used' => ob_get_length() === ob_get_status()['buffer_used']] + ob_get_status(), ob_get_clean()];
        echo 'rest';
        ob_end_flush();
        return [...$log, ob_get_contents(), ini_set('precision', 5), (string)(1 / 3), ini_get('no.such')];
    });
}

classes();
reflection();
diagnostics();
set_exception_handler(function (Throwable $e): void { echo 'uncaught ', $e->getMessage(), "\n"; });
ob_start(fn(string $text): string => "buffered $text");
throw new \RuntimeException('at the end');
