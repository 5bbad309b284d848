<?php
// SPL's structures and iterators.

function attempt(Closure $action): void {
    try {
        echo json_encode($action()), "\n";
    } catch (Throwable $e) {
        echo $e::class, ': ', $e->getMessage(), ' @', $e->getLine(), "\n";
    }
}

function pairs(iterable $items): string {
    $text = '';
    foreach ($items as $key => $value) {
        $text .= json_encode($key) . '=' . json_encode($value) . ' ';
    }
    return $text;
}

function numbers(int $count): Generator {
    for ($i = 1; $i <= $count; $i++) {
        yield "k$i" => $i;
    }
}

attempt(function () {
    $object = new ArrayObject(['b' => 2, 'a' => null]);
    $object['list'][] = 1;
    $object[] = 'pushed';
    $copy = clone $object;
    unset($object['b']);
    $copy->ksort();
    return [pairs($object), (array)$copy, count($object), isset($object['a']), $object->offsetExists('a'), $object == $copy];
});
attempt(function () {
    $object = new ArrayObject([1, 2], ArrayObject::ARRAY_AS_PROPS);
    $object->name = 'x';
    $text = '';
    foreach ($object as $outer) {
        $text .= pairs($object);
    }
    print_r($object);
    return [$text, $object->name, isset($object->none), serialize($object), pairs(unserialize(serialize($object)))];
});
attempt(function () {
    $iterator = new ArrayIterator(['a' => 1, 'b' => 2, 'c' => 3]);
    $iterator->seek(1);
    echo $iterator->key(), ' ';
    $iterator->seek(3);
});
attempt(function () {
    [$queue, $stack] = [new SplQueue(), new SplStack()];
    foreach ([1, 2, 3, 4] as $item) {
        $queue->enqueue($item);
        $stack[] = $item;
    }
    $queue->add(1, 'x');
    unset($stack[0]);
    $log = [$queue->dequeue(), $stack->top(), $stack[0], pairs($queue), pairs($stack), serialize($stack)];
    $queue->setIteratorMode(SplDoublyLinkedList::IT_MODE_DELETE);
    print_r($stack);
    return [...$log, pairs($queue), $queue->isEmpty()];
});
attempt(function () {
    $queue = new SplQueue();
    array_map($queue->push(...), [1, 2, 3]);
    foreach ($queue as $item) {
        echo pairs($queue);
        $item === 2 ? $queue->pop() : $queue->unshift(0);
    }
    $iterator = new ArrayIterator([1, 2]);
    foreach ($iterator as &$number) {
        $number++;
    }
    return $iterator->getArrayCopy();
});
attempt(fn() => (new SplStack())->pop());
attempt(fn() => (new SplQueue())[0]);
attempt(fn() => (new SplStack())->setIteratorMode(0));
attempt(function () {
    $fixed = SplFixedArray::fromArray([3 => 'd', 1 => 'b']);
    $fixed[0] = 'a';
    $fixed->setSize(5);
    print_r($fixed);
    echo pairs($fixed), json_encode($fixed), ' ';
    return $fixed[5];
});
attempt(function () {
    mt_srand(7);
    [$queue, $least, $order] = [new SplPriorityQueue(), new SplMinHeap(), ''];
    for ($i = 0; $i < 60; $i++) {
        $queue->insert($i, mt_rand(0, 4));
        $least->insert([mt_rand(0, 9), $i]);
        if ($i % 4 === 3) {
            $order .= $queue->extract() . ' ' . $least->extract()[1] . ' ';
        }
    }
    $queue->setExtractFlags(SplPriorityQueue::EXTR_BOTH);
    $top = $queue->top();
    $queue->setExtractFlags(SplPriorityQueue::EXTR_DATA);
    return [$order, $top, pairs($queue), count($queue), count($least)];
});
attempt(fn() => (new SplMaxHeap())->top());
attempt(function () {
    $byLength = new class extends SplHeap {
        protected function compare(mixed $a, mixed $b): int {
            return $b === 'bad' ? throw new DomainException('incomparable') : strlen($a) - strlen($b);
        }
    };
    array_map($byLength->insert(...), ['a', 'bb', 'c', 'dd', 'e', 'ff']);
    echo pairs(clone $byLength);
    attempt(fn() => $byLength->insert('bad'));
    echo count($byLength), ' ';
    return $byLength->top();
});
attempt(function () {
    [$storage, $a, $b] = [new SplObjectStorage(), (object)['n' => 1], (object)['n' => 2]];
    $storage[$a] = 'a';
    $storage[$b] = 'b';
    $other = clone $storage;
    unset($other[$a]);
    foreach ($storage as $index => $object) {
        echo $index, $object->n, $storage->getInfo(), ' ';
    }
    echo serialize($storage), ' ', $storage->removeAll($other), ' ';
    return $storage[$b];
});
attempt(fn() => pairs(new LimitIterator(new InfiniteIterator(new ArrayIterator([1, 2, 3])), 2, 5)));
attempt(fn() => pairs(new CallbackFilterIterator(numbers(6), fn(int $value, string $key): bool => $value % 2 === 0)));
attempt(fn() => pairs(new RegexIterator(new ArrayIterator(['ab', 'cd', 'ad']), '/a(.)/', RegexIterator::GET_MATCH)));
attempt(function () {
    $all = new AppendIterator();
    $all->append(new ArrayIterator([1]));
    $all->append(new EmptyIterator());
    $all->append(new IteratorIterator(new ArrayObject([2, 3])));
    return pairs($all);
});
attempt(function () {
    $caching = new CachingIterator(numbers(3), CachingIterator::FULL_CACHE);
    foreach ($caching as $value) {
        echo $value, $caching->hasNext() ? ',' : '.';
    }
    return $caching->getCache();
});
attempt(function () {
    $both = new MultipleIterator(MultipleIterator::MIT_KEYS_ASSOC);
    $both->attachIterator(numbers(2), 'short');
    $both->attachIterator(numbers(3), 'long');
    return pairs($both);
});

class Outline extends RecursiveIteratorIterator {
    public function beginChildren(): void { echo '(', $this->getDepth(); }
    public function endChildren(): void { echo $this->getDepth(), ')'; }
    public function beginIteration(): void { echo '<'; }
    public function endIteration(): void { echo '>'; }
}

foreach ([0, 1, 2] as $mode) {
    foreach ([-1, 1] as $depth) {
        $outline = new Outline(new RecursiveArrayIterator(['a' => 1, 'b' => ['c' => [2], 'd' => []], 'e' => 3]), $mode);
        $outline->setMaxDepth($depth);
        echo pairs($outline), "\n";
    }
}
attempt(fn() => pairs(new RecursiveIteratorIterator(new ParentIterator(new RecursiveArrayIterator([1, [2, [3]]])), 1)));
attempt(function () {
    $found = [];
    $tree = new RecursiveIteratorIterator(new RecursiveDirectoryIterator(__DIR__, FilesystemIterator::SKIP_DOTS));
    foreach ($tree as $path => $file) {
        if ($file->getFilename() === 'model.php') {
            $found[] = [$tree->getSubPathname(), $file->getBasename('.php'), $file->getExtension(), $file->getSize() === filesize($path)];
        }
    }
    return $found;
});
attempt(fn() => new DirectoryIterator('no/such/folder'));
