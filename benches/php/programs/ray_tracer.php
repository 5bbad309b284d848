<?php
// Floats in small immutable objects, most of which live for one expression.

final class Vector {
    public function __construct(public readonly float $x, public readonly float $y, public readonly float $z) {
    }

    public function plus(Vector $other): Vector {
        return new Vector($this->x + $other->x, $this->y + $other->y, $this->z + $other->z);
    }

    public function minus(Vector $other): Vector {
        return new Vector($this->x - $other->x, $this->y - $other->y, $this->z - $other->z);
    }

    public function times(float $factor): Vector {
        return new Vector($this->x * $factor, $this->y * $factor, $this->z * $factor);
    }

    public function dot(Vector $other): float {
        return $this->x * $other->x + $this->y * $other->y + $this->z * $other->z;
    }

    public function unit(): Vector {
        return $this->times(1 / sqrt($this->dot($this)));
    }
}

enum Finish {
    case Matte;
    case Mirror;
}

abstract class Shape {
    public function __construct(public readonly Finish $finish) {
    }

    abstract public function distance(Vector $origin, Vector $direction): ?float;
    abstract public function normal(Vector $point): Vector;
}

final class Sphere extends Shape {
    public function __construct(private Vector $centre, private float $radius, Finish $finish) {
        parent::__construct($finish);
    }

    public function distance(Vector $origin, Vector $direction): ?float {
        $offset = $origin->minus($this->centre);
        $along = $offset->dot($direction);
        $gap = $along ** 2 - $offset->dot($offset) + $this->radius ** 2;
        return $gap < 0 ? null : -$along - sqrt($gap);
    }

    public function normal(Vector $point): Vector {
        return $point->minus($this->centre)->unit();
    }
}

final class Floor extends Shape {
    public function distance(Vector $origin, Vector $direction): ?float {
        return $direction->y < 0 ? -($origin->y + 1) / $direction->y : null;
    }

    public function normal(Vector $point): Vector {
        return new Vector(0, 1, 0);
    }
}

/** @param Shape[] $scene */
function brightness(array $scene, Vector $origin, Vector $direction, int $bounces = 3): float {
    [$nearest, $hit] = [INF, null];
    foreach ($scene as $shape) {
        $distance = $shape->distance($origin, $direction);
        if ($distance !== null && $distance > 1e-6 && $distance < $nearest) {
            [$nearest, $hit] = [$distance, $shape];
        }
    }
    if ($hit === null || $bounces === 0) {
        return 0.2;
    }
    $point = $origin->plus($direction->times($nearest));
    $normal = $hit->normal($point);
    return match ($hit->finish) {
        Finish::Matte => max(0.0, $normal->dot((new Vector(5, 8, -3))->minus($point)->unit())),
        Finish::Mirror => 0.8 * brightness($scene, $point, $direction->minus($normal->times(2 * $direction->dot($normal))), $bounces - 1),
    };
}

$scene = [new Floor(Finish::Matte)];
for ($i = 0; $i < 7; $i++) {
    $scene[] = new Sphere(new Vector($i - 3, $i % 2 * 0.5, 4 + $i % 3), 0.6, $i % 2 ? Finish::Mirror : Finish::Matte);
}
$rows = (int)($argv[1] ?? 600);
$light = 0.0;
for ($y = 0; $y < $rows; $y++) {
    for ($x = 0; $x < 600; $x++) {
        $light += brightness($scene, new Vector(0, 0, 0), (new Vector($x / 300 - 1, 1 - 2 * $y / $rows, 1))->unit());
    }
}
printf("light=%.3f\n", $light);
