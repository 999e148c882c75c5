//! Cycles and endless growth end in an unknown type, and leave the rest of the body alone.

use crate::support::*;

#[test]
fn cycles_and_growth() {
    for (items, value) in [
        ("type A = B; type B = A; fn make() -> A { loop {} }", "make()"),
        ("trait A: B { type X; } trait B: A {} fn make<T: B>() -> T::Y { loop {} }", "make::<u8>()"),
        ("trait A<U> { type X; } fn make<T: A<T::X>>() -> T::X { loop {} }", "make::<u8>()"),
        ("struct S<T = S>(T); fn make() -> S { loop {} }", "make().0.0"),
        ("struct S(S); fn take<T>(_: T) {} fn make() -> S { loop {} }", "{ take(make()); missing() }"),
        (
            "trait T { type X; } impl<A> T for A { type X = <(A, A) as T>::X; } fn make() -> <u8 as T>::X { loop {} }",
            "make()",
        ),
        ("struct S; impl Deref for S { type Target = S; fn deref(&self) -> &S { self } }", "S.missing()"),
        ("struct S<T>(T); impl<T> Deref for S<T> { type Target = S<(T, T)>; }", "S(0u8).missing"),
        ("trait T { fn f(&self); } impl<A> T for (A,) where ((A,),): T {}", "(0u8,).f()"),
        ("trait T<A>: T<(A, A)> {} fn make() -> impl T<u8> {}", "make().missing()"),
    ] {
        let db = database(&format!("{items} fn run() {{ let lost = {value}; let kept = 1u8; }}"));
        assert!(type_of(&db, "lost").contains("{unknown}"), "{items}: {}", type_of(&db, "lost"));
        assert_eq!(type_of(&db, "kept"), "u8", "{items}");
    }
}

#[test]
fn a_cyclic_const_has_no_value() {
    let db = database("const A: usize = B; const B: usize = A + 1; fn run() { let array = [0u8; A]; }");
    assert_eq!(type_of(&db, "array"), "[u8; _]");
}

#[test]
fn a_type_that_doubles_at_each_step() {
    for first in ["1u8", "1"] {
        let steps = "let a = (a, a);".repeat(200);
        let db = database(&format!("fn run() {{ let a = {first}; {steps} let last = a; let kept = 1u8; }}"));
        assert_eq!(type_of(&db, "kept"), "u8");
    }
}
