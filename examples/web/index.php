<?php
// A small site: a counter in the session, an upload, and rates that all workers share.
//
//     tine run --server examples/web/index.php -- --http 8080

declare(strict_types=1);

final readonly class Rates {
    /** @param array<string, float> $perEuro */
    public function __construct(public array $perEuro, public int $loadedAt) {
    }

    /** One request in each minute loads them; all others read the same object. */
    public static function current(): Rates {
        $rates = instance_cache_fetch(Rates::class, 'rates');
        if ($rates === null) {
            $rates = new Rates(['EUR' => 1.0, 'USD' => 1.1, 'JPY' => 160.0], time());
            instance_cache_store('rates', $rates, 60);
        }
        return $rates;
    }
}

function home(): void {
    session_start();
    $_SESSION['visits'] = ($_SESSION['visits'] ?? 0) + 1;
    echo <<<HTML
        <!doctype html>
        <title>Tine</title>
        <p>This is your visit number {$_SESSION['visits']}. See the <a href="/rates">rates</a>.
        <form method="post" action="/checksum" enctype="multipart/form-data">
          <input type="file" name="file"> <button>Checksum</button>
        </form>
        HTML;
}

function answer(int $status, mixed $data): void {
    http_response_code($status);
    header('Content-Type: application/json');
    echo json_encode($data), "\n";
}

function checksum(): void {
    if (($_FILES['file']['error'] ?? null) === UPLOAD_ERR_OK) {
        answer(200, ['sha256' => hash_file('sha256', $_FILES['file']['tmp_name'])]);
    } else {
        answer(400, ['error' => 'Send one file of at most 2 MB']);
    }
}

match ($_SERVER['REQUEST_METHOD'] . ' ' . parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH)) {
    'GET /' => home(),
    'GET /rates' => answer(200, Rates::current()),
    'POST /checksum' => checksum(),
    default => answer(404, ['error' => 'There is no such page']),
};
