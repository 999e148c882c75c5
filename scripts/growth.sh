#!/usr/bin/env bash
# How the processor time and the memory of `sage check` grow with the size of one item: at a large size, ten times that
# and, where the limits allow, a hundred times. It needs GNU time. SAGE names the program (default: a release build).
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ -z ${SAGE:-} ]]; then
    cargo build --release --bin sage
    SAGE=${CARGO_TARGET_DIR:-$PWD/target}/release/sage
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# The line, so many times, with its number in the place of each `&`.
lines() { seq "$1" | sed "s/.*/$2/"; }

source_of() {
    case $1 in
    nothing) echo 'fn f(v: Vec<u32>) { v.len(); }' ;;
    function) echo 'fn f(mut v: Vec<usize>) {' && lines "$2" 'let a& = v.len() + &; if a& > 1 { v.push(a&); }' && echo '}' ;;
    match) echo 'enum E {' && lines "$2" 'V&(u32),' && echo '} fn f(e: E) -> u32 { match e {' && lines "$2" 'E::V&(a) => a + &,' && echo '} }' ;;
    chain) echo 'fn f(a: Option<u32>) -> Option<u32> { a' && lines "$2" '.map(|a| a + &)' && echo '}' ;;
    array) echo 'static A: &[(u32, Option<&str>)] = &[' && lines "$2" '(&, Some("&")),' && echo '];' ;;
    module) lines "$2" '#[derive(Clone)] pub struct S&(u32); impl S& { pub fn get(self) -> u32 { self.clone().0 } }' ;;
    esac
}

measure() {
    # A new name, so that no stored result is used.
    file=$1_$2_$RANDOM.rs
    source_of "$1" "$2" >"$file"
    command time -o figures -f '%U %S %M' "$SAGE" check "$file" 2>summary
    awk -v kind="$1" -v size="$2" -v summary="$(cat summary)" \
        '{ printf "%-9s %7d %7.2f s %6d MB  %s\n", kind, size, $1 + $2, $3 / 1024, summary }' figures
}

measure nothing 1 >/dev/null
while read -r kind sizes; do
    for size in $sizes; do measure "$kind" "$size" </dev/null; done
done <<'END'
nothing 1
function 200 2000 20000
match 400 4000
chain 50 500 5000
array 2000 20000 200000
module 200 2000 20000
END
