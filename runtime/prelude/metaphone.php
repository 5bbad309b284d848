<?php

function metaphone(string $string, int $max_phonemes = 0): string {
    $max_phonemes >= 0 || throw new ValueError('metaphone(): Argument #2 ($max_phonemes) must be greater than or equal to 0');
    $word = strtoupper(explode("\0", $string)[0]);
    $at = strcspn($word, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ');
    [$code, $used] = match (true) {
        (bool)preg_match('/\G(?|A(E)|[GKP](N)|W(R)|(W)[HAEIOU]|([AEIOU]))/', $word, $found, 0, $at) => [$found[1], strlen($found[0])],
        ($word[$at] ?? '') === 'X' => ['S', 1],
        default => ['', 0],
    };
    // Each alternative takes the letters of one sound, and names it. `_` is silence.
    $rules = '/\G(?:(?<=([A-BD-Z]))\1(*:_)|(?<=M)B(*:_)|C(?=IA)(*:X)|(?<=S)C(?=[EIY])(*:_)|C(?=[EIY])(*:S)|[CS]H(*:X)|C(*:K)|DG(?=[EIY])(*:J)|D(*:T)'
        . '|(?<![BDH]..)(?<!H...)GH(*:F)|G(?=H|N(?![A-Z])|NED)(*:_)|G(?=[EIY])(*:J)|G(*:K)|(?<![CGPST])H(?=[AEIOU])(*:H)|(?<=C)K(*:_)|P(?=H)(*:F)|Q(*:K)'
        . '|[ST](?=I[OA])(*:X)|TH(*:0)|T(?=CH)(*:_)|V(*:F)|[WY](?=[AEIOU])|X(*:KS)|Z(*:S)|[BFJ-NPRST]|.(*:_))/s';
    for ($at += $used; $at < strlen($word) && ($max_phonemes === 0 || strlen($code) < $max_phonemes); $at += strlen($found[0])) {
        preg_match($rules, $word, $found, 0, $at);
        $code .= trim($found['MARK'] ?? $found[0], '_');
    }
    return $code;
}
