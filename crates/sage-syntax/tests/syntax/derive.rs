use sage_syntax::{Mark, Origin, builtin_derive, stringify};

use crate::tokens;

#[track_caller]
fn check(name: &str, item: &str, expected: &str) {
    let output = stringify(&builtin_derive(name, &tokens(item), 0, Mark(1)).unwrap()).replace("$crate::", "");
    assert!(output.contains(expected), "{output}");
}

#[test]
fn bounds() {
    check(
        "Copy",
        "struct S<'a, T: Tr = u8, const N: usize = 1>(&'a T::Item) where T: 'a;",
        "impl<'a, T: marker::Copy + Tr, const N: usize> marker::Copy for S<'a, T, N> where T: 'a, T::Item: marker::Copy",
    );
    check("Hash", "#[repr(packed)] struct S<T>(T);", "<T: hash::Hash + marker::Copy>");
    check(
        "Default",
        "enum E<T> { A(T), #[default] B }",
        "impl<T> default::Default for E<T> { fn default() -> Self { Self::B } }",
    );
    assert_eq!(builtin_derive("Debug", &tokens("union U { a: u8 }"), 0, Mark(1)), None);
}

#[test]
fn bodies() {
    check("Clone", "struct S { a: A }", "Self { a: clone::Clone::clone(&self.a) }");
    check("PartialEq", "enum E { A(u8), B }", "(Self::A(__self_0), Self::A(__other_0)) => { *__self_0 == *__other_0 }");
    check("Debug", "struct S(A, [B]);", "debug_tuple(formatter, \"S\").field(&self.0).field(&&self.1).finish()");
}

#[test]
fn what_needs_a_fields_impl_comes_from_the_field() {
    let output = builtin_derive("Default", &tokens("struct S(#[a] pub A);"), 0, Mark(1)).unwrap();
    let call = output.iter().rfind(|token| token.symbol().as_str() == "default").unwrap();
    assert_eq!(Origin::decode(call.start), Origin::Input(7));
}
