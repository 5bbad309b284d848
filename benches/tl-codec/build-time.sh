#!/bin/bash
# Times a build of our stubs for Telegram's API beside one of grammers-tl-types: the build script and the crate, with
# their dependencies already built. Arguments go to cargo, as in `build-time.sh --release`.
set -eu
cd "$(dirname "$0")"
export CARGO_INCREMENTAL=0
TIMEFORMAT='%R s elapsed, %U s user, %S s system'
for package in tine-bench-telegram grammers-tl-types; do
    build=(cargo build --quiet --no-default-features -p tine-bench-tl-codec -p "$package" "$@")
    "${build[@]}"
    cargo clean --quiet -p "$package" "$@"
    echo -n "$package: "
    time "${build[@]}"
done
