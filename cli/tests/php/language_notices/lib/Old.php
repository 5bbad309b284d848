<?php
class Old implements Countable {
    #[Deprecated(since: '2')]
    const LIMIT = 3;

    public function count() {
        return (integer) '1';
    }

    #[NoDiscard('as it is all that this does')]
    public function total(int $start = null): string {
        return "${start}";
    }
}
