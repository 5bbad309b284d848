<?php

#[AllowDynamicProperties]
final class __PHP_Incomplete_Class {
    /** Keeps compiled code from the short cut to dynamic properties, whose use the runtime refuses here. */
    private mixed $__unused = null;
}
