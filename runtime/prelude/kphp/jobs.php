<?php

// There are no job workers. These let a program that asks first take its own fallback.

interface KphpJobWorkerRequest {}

interface KphpJobWorkerResponse {}

interface KphpJobWorkerSharedMemoryPiece {}

function is_kphp_job_workers_enabled(): bool {
    return false;
}

function get_job_workers_number(): int {
    return 0;
}
