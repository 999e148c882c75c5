#!/usr/bin/env bash
# Installs Sage in each way that the manual names, and tries each program outside the checkout with an empty cache.
# The routes through git take the last commit. PROFILE=dev is quicker, and CARGO_TARGET_DIR is shared by all builds.
set -euo pipefail
cd "$(dirname "$0")/.."

export PROFILE=${PROFILE:-release} CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R examples/shop "$scratch/shop"
git clone --quiet . "$scratch/repository"

try() (
    cd "$scratch/shop"
    export CARGO_HOME=${CARGO_HOME:-$HOME/.cargo} RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}
    unset SAGE_CACHE_DIR XDG_CACHE_HOME
    HOME=$(mktemp -d "$scratch/home-XXXX")
    "$scratch/$1/bin/sage" def src/cart.rs:19:entry | grep -F 'method std::collections::HashMap::entry'
    "$scratch/$1/bin/sage" check
    echo "passed: $1"
)

[[ $# -gt 0 ]] || set -- archive path-locked path git-locked git
for route in "$@"; do
    flags=(--quiet --profile "$PROFILE" --root "$scratch/$route")
    [[ $route != *-locked ]] || flags+=(--locked)
    case $route in
    archive) mkdir "$scratch/archive" && tar -xzf "$(scripts/release.sh)" -C "$scratch/archive" --strip-components 1 ;;
    path*) cargo install "${flags[@]}" --path crates/sage ;;
    git*) cargo install "${flags[@]}" --git "file://$scratch/repository" ;;
    esac
    try "$route"
done
