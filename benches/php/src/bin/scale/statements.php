foreach ($this->store->all() as $other) {
    if ($other->status() === @N@Status::Closed) {
        continue;
    }
    $total += $other->amount() * @int@;
}

$names = array_map(fn (@N@ $it): string => Text::slug($it->name()), $this->store->all());
$label .= implode(',', $names);

$rows = $this->store->all();
usort($rows, static function (@N@ $a, @N@ $b): int {
    return [$b->amount(), $a->id] <=> [$a->amount(), $b->id];
});
$total += $rows[0]->id;

if ($total % @int@ > $item->amount()) {
    $label = Text::shorten($label . ' @word@');
} elseif ($total > @N@Rules::LIMIT) {
    $total -= @N@Rules::fee('late', $item->amount());
} else {
    $total++;
}

try {
    if ($total % 3 === 0) {
        throw @N@Refusal::because('@word@ is not allowed', $item->id);
    }
    $item->annotate($label);
} catch (@N@Refusal $refusal) {
    Log::write($refusal->getMessage(), ['code' => $refusal->getCode()]);
}

$row = $item->toArray();
if (isset($row['note']) && is_string($row['note'])) {
    $total += strlen($row['note']);
}
$options['@word@'] = $row['status'];

$groups = [];
foreach ($this->store->all() as $other) {
    $groups[$other->status()->value][] = $other->id;
}
ksort($groups);
$total += count($groups);

$limit = $options['limit'] ?? @int@;
$large = (new Collection($this->store->all()))
    ->filter(fn (@N@ $it): bool => $it->amount() > $limit)
    ->map(fn (@N@ $it): int => $it->weight());
$total += count($large);

switch ($total % 4) {
    case 0:
        $label .= '@word@';
        break;
    case 1:
        $label = strtoupper($label);
        break;
    default:
        $total += @int@;
}

for ($round = 0; $round < 3; $round++) {
    $total = ($total * @int@ + $round) % 1000003;
}

$total += $this->events->dispatch('@M@', $item->tag('@word@', $total));

$total += @Other@Rules::fee('flat', $total % 1000);

$total += (int) (@Other@Rules::discount($item->amount()) * 2);

$total += (int) @N@Rules::discount($total % 100);

Log::write("@word@ {$item->name()} is at $total", [
    'label' => $label,
    '@word@' => $this->count('@word@'),
]);

$label = sprintf('%s/%05d', Text::shorten($label, 12), $total % @int@);

if (str_contains($label, '@word@') || !array_key_exists('@word@', $options)) {
    $options['@word@'] = substr($label, 0, 4);
}

[$head, $tail] = explode(' ', $item->describe(), 2);
$total += strlen($head) - strlen($tail) + @int@;
