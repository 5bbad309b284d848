<?php

namespace Shop;

/**
 * Only PHPDoc names this class.
 *
 * @kphp-serializable
 * @kphp-json flatten
 */
class Tag {
    /** @kphp-serialized-field 0 */
    public string $text;
}
