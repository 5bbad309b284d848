<?php
// Shows what a script sees of its request, and makes responses of each kind. It runs under php-fpm too.

function mirror_request(): void {
    $files = $_FILES;
    array_walk_recursive($files, function (mixed &$value): void {
        $value = is_string($value) && is_uploaded_file($value) ? 'upload ' . md5_file($value) : $value;
    });
    $names = 'REQUEST_METHOD REQUEST_URI QUERY_STRING SCRIPT_NAME PHP_SELF CONTENT_TYPE CONTENT_LENGTH REMOTE_ADDR'
        . ' SERVER_PROTOCOL REQUEST_SCHEME PHP_AUTH_USER PHP_AUTH_PW HTTP_HOST HTTP_X_A HTTP_X_B HTTP_PROXY HTTP_COOKIE';
    $server = array_map(fn (string $name): mixed => $_SERVER[$name] ?? null, explode(' ', $names));
    var_export([$_GET, $_POST, $_COOKIE, $_REQUEST, $files, $server, file_get_contents('php://input')]);
}

function mirror_session(): void {
    session_start();
    $_SESSION['visits'] = ($_SESSION['visits'] ?? 0) + 1;
    $_SESSION['user'] ??= (object)['name' => 'a|b";}', 'tags' => [1.5, null, true]];
    $_SESSION['same'] = $_SESSION['user'];
    echo session_id(), ' ', session_status(), ' ', session_encode();
    if ($_SESSION['visits'] === 3) {
        session_destroy();
    }
}

function mirror(string $path): void {
    switch ($path) {
        case '/redirect':
            header('Location: http://example.com/next');
            break;
        case '/status':
            header('HTTP/1.1 418 Short And Stout');
            header('Content-Type: application/json');
            header('X-A: 1');
            header('X-A: 2', false);
            header('X-B: gone');
            header_remove('x-b');
            echo json_encode(http_response_code());
            break;
        case '/empty':
            http_response_code(204);
            break;
        case '/cookies':
            setcookie('a', 'b c;d', ['path' => '/', 'httponly' => true, 'samesite' => 'Lax']);
            setcookie('gone');
            @header("X-A: 1\r\nX-B: split");
            echo 'set';
            break;
        case '/flush':
            echo 'first ';
            ob_get_level() && ob_flush();
            flush();
            var_export(headers_sent());
            break;
        case '/large':
            echo str_repeat('0123456789', 300_000);
            break;
        case '/throw':
            echo 'before';
            throw new RuntimeException('secret');
        case '/exit':
            register_shutdown_function(fn () => print ' and after');
            ob_start(shout(...));
            exit('bye');
        case '/session':
            mirror_session();
            break;
        default:
            mirror_request();
    }
}

function shout(string $text, int $phase): string {
    return strtoupper($text);
}
