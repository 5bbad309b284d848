<?php

function highlight_string(string $string, bool $return = false): string|true {
    [$plain, $comment, $text, $name, $keyword] = ['#000000', '#FF8000', '#DD0000', '#0000BB', '#007700'];
    $named = [
        T_OPEN_TAG, T_OPEN_TAG_WITH_ECHO, T_CLOSE_TAG, T_LINE, T_FILE, T_DIR, T_TRAIT_C, T_METHOD_C, T_FUNC_C, T_PROPERTY_C, T_NS_C, T_CLASS_C,
        T_STRING, T_VARIABLE, T_LNUMBER, T_DNUMBER, T_NUM_STRING, T_STRING_VARNAME, T_NAME_QUALIFIED, T_NAME_FULLY_QUALIFIED, T_NAME_RELATIVE,
    ];
    [$html, $current] = ["<pre><code style=\"color: $plain\">", $plain];
    foreach (token_get_all($string) as $token) {
        [$id, $source] = is_array($token) ? $token : [$token, $token];
        $colour = match ($id) {
            T_WHITESPACE => $current,
            T_INLINE_HTML => $plain,
            T_COMMENT, T_DOC_COMMENT => $comment,
            '"', T_ENCAPSED_AND_WHITESPACE, T_CONSTANT_ENCAPSED_STRING => $text,
            default => in_array($id, $named, true) ? $name : $keyword,
        };
        $html .= $colour === $current ? '' : ($current === $plain ? '' : '</span>') . ($colour === $plain ? '' : "<span style=\"color: $colour\">");
        $html .= strtr($source, ['<' => '&lt;', '>' => '&gt;', '&' => '&amp;', "\t" => '    ']);
        $current = $colour;
    }
    $html .= ($current === $plain ? '' : '</span>') . '</code></pre>';
    return $return ? $html : (bool)print $html;
}

function highlight_file(string $filename, bool $return = false): string|bool {
    $source = __tine_read_file($filename);
    $source === false && __tine_report(E_WARNING, "highlight_file(): Failed opening '$filename' for highlighting");
    return $source === false ? false : highlight_string($source, $return);
}

function show_source(string $filename, bool $return = false): string|bool {
    return highlight_file($filename, $return);
}
