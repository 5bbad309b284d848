<?php
// A tokenizer, a compiler and a stack machine for arithmetic, written without a single type declaration on purpose.

class Compiler {
    var $tokens;
    var $position;
    var $code;

    function tokenize($source) {
        $tokens = array();
        for ($i = 0, $length = strlen($source); $i < $length; $i++) {
            $char = $source[$i];
            if (ctype_digit($char)) {
                for ($number = ''; $i < $length && ctype_digit($source[$i]); $i++) {
                    $number .= $source[$i];
                }
                $i--;
                $tokens[] = array('type' => 'number', 'value' => (int)$number);
            } elseif (ctype_alpha($char)) {
                $tokens[] = array('type' => 'name', 'value' => $char);
            } elseif ($char != ' ') {
                $tokens[] = array('type' => $char, 'value' => null);
            }
        }
        return $tokens;
    }

    function compile($source) {
        $this->tokens = $this->tokenize($source);
        $this->position = 0;
        $this->code = array();
        $this->sum();
        return $this->code;
    }

    function accept($types) {
        if (isset($this->tokens[$this->position]) && in_array($this->tokens[$this->position]['type'], $types)) {
            return $this->tokens[$this->position++];
        }
        return false;
    }

    function sum() {
        for ($this->product(); $token = $this->accept(array('+', '-'));) {
            $this->product();
            $this->code[] = array($token['type'] == '+' ? 'add' : 'sub');
        }
    }

    function product() {
        for ($this->atom(); $token = $this->accept(array('*', '%'));) {
            $this->atom();
            $this->code[] = array($token['type'] == '*' ? 'mul' : 'mod');
        }
    }

    function atom() {
        $token = $this->accept(array('number', 'name', '('));
        if ($token['type'] == '(') {
            $this->sum();
            $this->accept(array(')'));
        } else {
            $this->code[] = array($token['type'] == 'number' ? 'push' : 'load', $token['value']);
        }
    }
}

function execute($code, $variables) {
    $stack = array();
    foreach ($code as $instruction) {
        switch ($instruction[0]) {
            case 'push':
                $stack[] = $instruction[1];
                break;
            case 'load':
                array_push($stack, $variables[$instruction[1]]);
                break;
            default:
                $right = array_pop($stack);
                $left = array_pop($stack);
                switch ($instruction[0]) {
                    case 'add': $stack[] = $left + $right; break;
                    case 'sub': $stack[] = $left - $right; break;
                    case 'mul': $stack[] = $left * $right; break;
                    case 'mod': $stack[] = $left % $right; break;
                }
        }
    }
    return end($stack);
}

$compiler = new Compiler();
$total = 0;
for ($round = 0, $rounds = isset($argv[1]) ? $argv[1] : 15000; $round < $rounds; $round++) {
    $code = $compiler->compile("(x * $round + y * 17 - (x + 3) * (y - 250)) % 1009 + (x * x + 42 * (y + $round)) % 97");
    for ($x = 0; $x < 20; $x++) {
        $total += execute($code, array('x' => $x, 'y' => $round % 50));
    }
}
echo "total=$total\n";
