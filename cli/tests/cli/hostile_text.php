<?php
// hostile_text.rs fills in the words between at signs.

namespace Ж@BIDI@;

use VK\TL\self\Types\self_type;

const TEXT = '@TEXT@';
define('@TEXT@', TEXT);

/** @COMMENT@ */
final class é
{
    public const unsafe = ['@TEXT@' => '@TEXT@'];

    /** @var '@COMMENT@' */
    public string $crate = '@TEXT@';

    public static function match@BIDI@(string $self@BIDI@ = '@TEXT@'): \Generator
    {
        yield __FUNCTION__ => $self@BIDI@;
    }
}

enum impl: string
{
    case fn = '@TEXT@';
}

#[\Tine\Export('text')]
function loop@BIDI@(int $int@BIDI@): string
{
    return TEXT;
}

${'@TEXT@'} = '@TEXT@';
$object = new \stdClass();
$object->{'@TEXT@'} = 1;
try {
    ('@TEXT@')();
} catch (\Error $error) {
    $undefined = substr($error->getMessage(), strlen('Call to undefined function '), -2);
}
$generator = é::match@BIDI@();
$stub = new self_type();
$stub->crate = TEXT;

echo implode('|', [
    basename(__FILE__),
    constant('@TEXT@'),
    array_key_first(é::unsafe),
    (new é())->crate,
    $generator->current(),
    ${'@TEXT@'},
    array_key_first((array)$object),
    $undefined,
    match ($stub->crate) { '@TEXT@' => loop@BIDI@(0), default => '' },
    ini_get('user_agent'),
    file_get_contents(substr(__FILE__, 0, -3) . 'txt'),
    impl::fn->value,
    impl::from(TEXT)->name,
    é::class,
    $generator->key(),
]);
