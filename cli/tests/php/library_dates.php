<?php
// The date classes, across month ends and clock changes.

const FORMAT = 'Y-m-d H:i:s.u e T';

function attempt(Closure $action): void {
    try {
        echo json_encode($action()), "\n";
    } catch (Exception $error) {
        echo $error::class, ': ', $error->getMessage(), "\n";
    }
}

$berlin = new DateTimeZone('Europe/Berlin');
$moments = array_map(fn (string $text): DateTimeImmutable => new DateTimeImmutable($text, $berlin), [
    '2023-01-31', '2023-03-01 10:00', '2024-02-29 23:59:59.5', '2024-03-30 02:30', '2024-03-31 12:00', '2024-10-27 01:30',
    '2024-10-27 04:00', '2025-12-31T00:00:00-05:00', '@86400', '2024-05-31 EST', '2024-07-01 America/New_York',
]);
foreach ($moments as $from) {
    echo $from->format(FORMAT), "\n";
    foreach ($moments as $to) {
        echo ' ', $from->diff($to)->format('%R%y-%m-%d/%h:%i:%s.%f/%a'), $from <=> $to;
    }
    echo "\n";
    foreach (['P1M', 'P1D', 'PT24H', 'P1Y2M1W3DT4H5M6S'] as $duration) {
        echo ' ', $from->add(new DateInterval($duration))->format('c'), ' ', $from->sub(new DateInterval($duration))->format('c'), "\n";
    }
    foreach (['+1 hour', 'last day of next month', 'tomorrow', 'monday this week', '2020-02-02', '+3 weekdays', '@5'] as $change) {
        echo ' ', $from->modify($change)->format('c');
    }
    echo "\n";
}

$date = new DateTime('2024-01-31 10:00:00.25', $berlin);
$same = $date->setTime(25, 0)->setDate(2024, 14, 1)->setISODate(2020, 53, 7)->setTimezone(new DateTimeZone('+05:30'));
var_dump($same === $date, $date, $date->getTimezone(), $date->getOffset(), $berlin->getOffset($date));
echo serialize($date), json_encode($date), var_export(unserialize(serialize($date)) == $date, true), "\n";
print_r($moments[0]->diff($moments[1]));
echo DateTime::createFromTimestamp(-1.25)->format(FORMAT), ' ', DateTimeImmutable::createFromMutable($date)->format(DATE_RSS), "\n";
echo date_format(date_add(date_create('2024-01-15'), DateInterval::createFromDateString('last day of next month')), DATE_ATOM), "\n";

foreach ([
    ['!d/m/Y', '31/02/2024'], ['Y-m-d H:i:s.v P', '2024-05-06 07:08:09.123 -03:00'], ['U.u', '1700000000.5'],
    ['D, j M y g:i A|', 'Mon, 6 May 24 12:05 AM'], ['Y-m-d', '2024-05-06 x'], ['Y-m-d H', '2024-05'], ['!Y z e', '2024 60 Asia/Tokyo'],
] as [$format, $text]) {
    attempt(fn (): array => [DateTime::createFromFormat($format, $text), DateTime::getLastErrors()]);
}
attempt(fn (): DateTime => new DateTime('2024-01-01 nonsense'));
attempt(fn (): DateTimeZone => new DateTimeZone('../../etc/passwd'));
attempt(fn (): DateInterval => new DateInterval('P1X'));

$start = new DateTimeImmutable('2024-01-31');
foreach ([new DatePeriod($start, new DateInterval('P1M'), 2), new DatePeriod($start, new DateInterval('P1W'), $start->modify('+2 weeks'), 3)] as $period) {
    foreach ($period as $index => $day) {
        echo "$index=", $day->format('m-d ');
    }
}
date_default_timezone_set('America/New_York');
echo "\n", date('c I', mktime(2, 30, 0, 3, 10, 2024)), ' ', date('c I', strtotime('2024-11-03 01:30')), ' ', date('c', 4102444800), "\n";

date_default_timezone_set('UTC');
foreach ([
    'last week', 'this week', 'sunday next week', '11:00 tomorrow', '10:30 noon', 'friday 14:00', '14:00 friday', '2 mondays ago', 'back of 7pm', '14 III 1879', '2008-W28-3', '2008.197',
    'Sep 3 4:15pm', '4:08:39.12313am', '12/22st/78', '@86400.5', '@1.', '1530', '1530 2021', 'last day of 23:59:60', 'second friday of next month', '+3 weekdays', 'Jan', '1 2 3 x y z',
] as $text) {
    echo json_encode([$text, strtotime($text, 951782400), array_filter(date_parse($text))]), "\n";
}
echo json_encode([date_parse_from_format('Hh im ss', '202012151314'), date_parse_from_format('M j g:ia', 'IV 2 4:15 p.m.')]), "\n";
echo new DateTimeImmutable('2024-05-15 10:00')->add(DateInterval::createFromDateString('next monday'))->format('c'), "\n";

foreach ([['z', '45'], ['z', 'x'], ['%z', '3 weekdays ago'], ['Y z', '2024 59']] as [$format, $text]) {
    echo json_encode(date_parse_from_format($format, $text)), "\n";
}

// Text counts hours on the wall clock, and a duration counts those that pass.
date_default_timezone_set('America/New_York');
foreach (['2010-03-14 01:30', '2010-11-07 00:30', '2010-11-08 01:30'] as $text) {
    $date = new DateTimeImmutable($text);
    $moved = [$date->modify('+2 hours'), $date->add(new DateInterval('PT2H')), $date->modify('-1 day'), $date->setTimestamp(strtotime('-1 day', $date->getTimestamp()))];
    echo implode(' ', array_map(fn (DateTimeImmutable $it): string => $it->format('d H:i T'), $moved)), $date->modify('-1 day')->diff($moved[0])->format(' %d %h'), "\n";
}
$gap = date_create('2021-03-02')->diff(date_create('2021-01-01'));
$ends = new DatePeriod(date_create('2020-01-31'), DateInterval::createFromDateString('last day of next month'), 2, DatePeriod::EXCLUDE_START_DATE);
echo date_create('2021-06-01')->add($gap)->format('m-d '), implode(' ', array_map(fn (DateTime $it): string => $it->format('m-d'), [...$ends])), "\n";
