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

# The same, with the number before it in the place of each `@`.
links() { seq "$1" | awk -v line="$2" '{ text = line; gsub(/&/, $1, text); gsub(/@/, $1 - 1, text); print text }'; }

source_of() {
    case $1 in
    nothing) echo 'fn f(v: Vec<u32>) { v.len(); }' ;;
    function) echo 'fn f(mut v: Vec<usize>) {' && lines "$2" 'let a& = v.len() + &; if a& > 1 { v.push(a&); }' && echo '}' ;;
    borrows)
        echo 'fn f(name: &str, all: &mut Vec<String>) -> Option<usize> { let mut kept = Vec::new();'
        lines "$2" 'let a& = name.to_owned(); let b& = a&.get(1..)?; all.push(b&.into()); kept.push(name); let c& = || b&.len(); c&();'
        echo 'Some(kept.len()) }'
        ;;
    awaits)
        echo 'fn send(_: impl Send) {} fn g() { send(f(Vec::new())) } async fn f(mut all: Vec<String>) {'
        lines "$2" 'let a& = all.pop(); if let Some(b) = a& { all.push(async { b }.await); }' && echo '}'
        ;;
    match) echo 'enum E {' && lines "$2" 'V&(u32),' && echo '} fn f(e: E) -> u32 { match e {' && lines "$2" 'E::V&(a) => a + &,' && echo '} }' ;;
    chain) echo 'fn f(a: Option<u32>) -> Option<u32> { a' && lines "$2" '.map(|a| a + &)' && echo '}' ;;
    array) echo 'static A: &[(u32, Option<&str>)] = &[' && lines "$2" '(&, Some("&")),' && echo '];' ;;
    module) lines "$2" '#[derive(Clone)] pub struct S&(u32); impl S& { pub fn get(self) -> u32 { self.clone().0 } }' ;;
    inherent) echo 'pub struct S;' && lines "$2" 'impl S { pub fn m&(self) -> u32 { & } } pub fn f&() -> u32 { S.m&() + S::m&(S) }' ;;
    from)
        echo 'pub struct E(u32);'
        lines "$2" 'pub struct S&; impl From<S&> for E { fn from(_: S&) -> E { E(&) } }'
        lines "$2" 'pub fn f&(a: Result<E, S&>) -> Result<[E; 3], E> { Ok([S&.into(), E::from(S&), a?]) }'
        ;;
    globs)
        echo '#[derive(Clone)] pub struct S0;'
        links "$2" 'pub use m&::*; mod m& { use super::*; #[derive(Clone)] pub struct S&; pub trait T& { fn m&(self: Box<Self>) {} }'\
' impl T& for S@ {} pub fn f&(a: S@) -> Option<S&> { Box::new(a.clone()).m&(); Some(S&) } }'
        ;;
    reexports)
        echo 'pub mod m0 { #[derive(Clone)] pub struct S0; }'
        links "$2" 'pub mod m& { pub use crate::m@::*; #[derive(Clone)] pub struct S&; pub fn f&(a: S@) -> Option<S@> { Some(a.clone()) } }'
        ;;
    record)
        echo '#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)] pub struct S {' && lines "$2" 'a&: u32,'
        echo '} pub fn build() -> S { S {' && lines "$2" 'a&: &,'
        echo '} } pub fn take(s: S) { let S {' && lines "$2" 'a&,'
        echo '} = s;' && lines "$2" 'let _ = a& + s.a&;' && echo '}'
        ;;
    traits)
        echo 'pub struct S; pub trait T0 { fn m0(self: Box<Self>) {} } impl T0 for S {}'
        links "$2" 'pub trait T&: T@ { fn m&(self: Box<Self>); } impl T& for S { fn m&(self: Box<Self>) { self.m@() } }'
        ;;
    branches) echo 'pub fn f(a: u32) -> u32 {' && lines "$2" 'if a == & { & } else' && echo '{ 0 } }' ;;
    esac
}

measure() {
    # A new name, so that no stored result is used.
    file=$1_$2_$RANDOM.rs
    source_of "$1" "$2" >"$file"
    command time -o figures -f '%U %S %M' "$SAGE" check "$file" >/dev/null 2>summary
    awk -v kind="$1" -v size="$2" -v summary="$(tail -n 1 summary)" \
        '{ printf "%-9s %7d %7.2f s %6d MB  %s\n", kind, size, $1 + $2, $3 / 1024, summary }' figures
}

measure nothing 1 >/dev/null
while read -r kind sizes; do
    for size in $sizes; do measure "$kind" "$size" </dev/null; done
done <<'END'
nothing 1
function 200 2000 20000
borrows 100 1000 10000
awaits 100 1000 10000
match 400 4000
chain 50 500 5000
array 1000 10000 100000
module 200 2000 20000
inherent 2000 20000
from 1000 10000
globs 1000 10000
reexports 1000 10000
record 2000 20000
traits 50 500
branches 500 5000
END
