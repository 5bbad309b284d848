<h1><?= $this->title . self::MARK . static::class ?></h1>
<?= implode(',', array_map(fn(string $item): string => $this->escape($item), $items)) ?> of <?= implode(',', array_keys(get_defined_vars())) ?>.
