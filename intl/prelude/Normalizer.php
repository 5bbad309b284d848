<?php

class Normalizer {
    public const int FORM_D = 4;
    public const int NFD = 4;
    public const int FORM_KD = 8;
    public const int NFKD = 8;
    public const int FORM_C = 16;
    public const int NFC = 16;
    public const int FORM_KC = 32;
    public const int NFKC = 32;
    public const int FORM_KC_CF = 48;
    public const int NFKC_CF = 48;

    public static function normalize(string $string, int $form = Normalizer::FORM_C): string|false {
        return __tine_normalize($string, $form);
    }

    public static function isNormalized(string $string, int $form = Normalizer::FORM_C): bool {
        return __tine_normalize($string, $form) === $string;
    }
}
