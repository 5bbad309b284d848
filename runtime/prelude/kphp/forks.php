<?php

/** Thrown by every wait in a fork that was given to fork_cancel(). */
final class ForkCancelledException extends Exception {}

/** Thrown by every wait under a fork_with_timeout() whose time has run out. */
final class ForkTimeoutException extends Exception {}
