#!/usr/bin/env bash
# Fuzzes each target, or those named, for FUZZ_SECONDS (default: 600). It needs `cargo install --locked cargo-fuzz` and
# a C++ compiler. The corpus grows under fuzz/.targets/corpus, and a failing input is saved beside it.
set -euo pipefail
cd "$(dirname "$0")/.."

# Pieces of Sage's own sources and fixtures.
seed() {
    case $1 in
    check)
        # Each line is an error code and a program, in which «wrong~right» marks two versions.
        cat crates/sage-analysis/tests/analysis/errors/*.txt |
            sed -E 's/^[^ ]+ //; s/«[^~]*~([^»]*)»/\1/g; s/⏎/ /g; s/$/%% /' | split -l 1 -a 4 - "$2/seed-"
        ;;
    lowering)
        cat examples/shop/src/*.rs crates/sage-analysis/tests/analysis/errors/*.txt crates/sage-check/src/*.rs |
            split -l 6 -a 4 - "$2/seed-"
        ;;
    macros) split -l 1 fuzz/seeds/macros.txt "$2/seed-" ;;
    target) split -l 1 fuzz/seeds/target.txt "$2/seed-" ;;
    esac
}

# The parser has a debug assertion that its tree has one root. Sage checks that itself, and reports a syntax error.
export RUSTFLAGS="-Cdebug-assertions=no -Coverflow-checks=yes"

[[ $# -gt 0 ]] || set -- check lowering macros index target
for target in "$@"; do
    corpus=fuzz/.targets/corpus/$target
    [[ -d $corpus ]] || { mkdir -p "$corpus" && seed "$target" "$corpus"; }
    cargo fuzz run --fuzz-dir fuzz/.targets --dev --sanitizer none --features libfuzzer --target-dir target/fuzz "$target" -- \
        -max_total_time="${FUZZ_SECONDS:-600}" -max_len=1024 -timeout=30 -dict=fuzz/seeds/rust.dict -print_final_stats=1
done
