//! Many impls, globs, fields or supertraits are looked up through indexes. Each case has just enough to need one.

use crate::fixture::Fixture;
use crate::limits::numbered;
use crate::process::{finish, sage};

/// Checks that the only errors are those in lines that end in a comment with their code, and gives the output.
#[track_caller]
fn check(source: &str) -> String {
    let fixture = Fixture::new(source);
    let output = finish(sage(&fixture.root, &["check", "--message-format=short", "--no-warnings"]), "").stdout;
    let marked = source.lines().zip(1..).filter_map(|(line, number)| Some((number, line.split_once("// ")?.1)));
    let reported = output.lines().map(|line| {
        let code = line.split_once("error[").map_or(line, |(_, rest)| &rest[..5]);
        (line.split(':').nth(1).and_then(|number| number.parse().ok()).unwrap_or(0), code)
    });
    assert_eq!(reported.collect::<Vec<_>>(), marked.collect::<Vec<_>>(), "{output}");
    output
}

#[test]
fn inherent_impls_of_one_type() {
    let impls = numbered(600, "struct K@; impl S<K@> { fn get(&self) -> K@ { K@ } fn only@(&self) {} }");
    check(&format!(
        "struct S<T>(T); {impls}
        fn right() -> K77 {{ S(K599).only599(); S(K77).get() }}
        fn other_type() -> K77 {{ S(K78).get() }} // E0308
        fn other_impl() {{ S(K1).only2() }} // E0599
        fn no_impl() {{ S(true).get(); }} // E0599"
    ));
}

#[test]
fn impls_of_one_trait_for_one_type() {
    let impls = numbered(100, "struct K@; impl From<K@> for E { fn from(_: K@) -> E { E } }");
    check(&format!(
        "struct E; {impls}
        impl<T> From<Vec<T>> for E {{ fn from(_: Vec<T>) -> E {{ E }} }}
        impl From<u8> for E {{ fn from(_: u8) -> E {{ E }} }}
        fn right(a: Result<E, K99>) -> Result<[E; 4], E> {{ Ok([K0.into(), E::from(vec![K1]), E::from(1), a?]) }}
        fn wrong() -> E {{ true.into() }} // E0277"
    ));
}

#[test]
fn modules_under_globs() {
    let modules = numbered(
        40,
        "pub use m@::*; mod m@ { use super::*; pub struct S@; struct Private@; pub trait T@ { fn m@(&self) {} }
            impl T@ for S^ {} trait Hidden { fn hidden(&self) {} } impl Hidden for S@ {} }",
    );
    check(&format!(
        "pub struct S40; {modules}
        mod user {{
            use super::*;
            fn right() {{ S8.m7(); S40.m39() }}
            fn private_name(_: Private3) {{}} // E0425
            fn private_trait() {{ S3.hidden() }} // E0599
        }}
        mod shadowing {{
            use super::*;
            struct T7;
            fn hidden_trait() {{ S9.m8(); S8.m7() }} // E0599
        }}"
    ));
}

#[test]
fn a_trait_at_the_end_of_a_chain_of_globs() {
    let chain = numbered(100, "mod m@ { pub use crate::m^::*; }");
    check(&format!(
        "{chain} mod m100 {{ pub trait T {{ fn m(&self) {{}} }} impl T for u8 {{}} }}
        mod user {{ use crate::m0::*; fn right() {{ 1u8.m() }} }}
        fn not_imported() {{ 1u8.m() }} // E0599"
    ));
}

#[test]
fn a_trait_that_many_globs_bring_without_its_name_makes_them_used() {
    let modules = numbered(40, "pub use m@::*; mod m@ { pub struct S@; }");
    let fixture = Fixture::new(&format!(
        "pub mod all {{ {modules} pub use writing::*; mod writing {{ pub use std::fmt::Write as _; }} }}
        pub mod user {{ use crate::all::*; pub fn f(text: &mut String) {{ _ = text.write_char('a') }} }}
        pub mod other {{ use crate::all::*; pub fn f(text: &String) -> String {{ text.clone() }} }}"
    ));
    let output = finish(sage(&fixture.root, &["check", "--message-format=short"]), "").stdout;
    let unused = output.lines().filter(|line| line.contains("unused import"));
    assert_eq!(unused.map(|line| line.split(':').nth(1)).collect::<Vec<_>>(), [Some("3")], "{output}");
}

#[test]
fn a_wide_record() {
    let (fields, values, names) = (numbered(100, "a@: bool,"), numbered(99, "a@: true,"), numbered(99, "a@,"));
    let output = check(&format!(
        "struct S {{ {fields} last: u8 }} enum Never {{}} struct Empty {{ {fields} never: Never }}
        fn right(s: S) -> u8 {{ match s {{ S {{ a70: true, .. }} => 0, S {{ a70: false, last, .. }} => s.last + last }} }}
        fn empty(e: Option<Empty>) {{ match e {{ None => {{}} }} }}
        fn uncovered(s: S) {{ match s {{ S {{ a70: true, .. }} | S {{ a9: false, .. }} => {{}} }} }} // E0004
        fn missing() -> S {{ S {{ {values} last: 0 }} }} // E0063
        fn repeated() -> S {{ S {{ {values} a99: true, a50: true, last: 0 }} }} // E0062
        fn unmentioned(S {{ {names} last }}: S) {{}} // E0027
        fn unknown(s: S) {{ s.a100; }} // E0609
        fn alternatives(s: S) -> bool {{ let (S {{ {names} .. }} | S {{ {names} .. }}) = s; a98 }}"
    ));
    assert!(output.contains("S { a9: true, a70: false, .. }"), "{output}");
}

#[test]
fn a_chain_of_supertraits() {
    let chain = numbered(100, "trait T@: T^ {}");
    check(&format!(
        "{chain} trait T100 {{ fn last(&self) -> u8; }}
        fn right(a: impl T0 + T50) -> u8 {{ a.last() }}
        fn first(_: impl T0) {{}}
        fn wrong(a: impl T1) {{ first(a) }} // E0277"
    ));
}

#[test]
fn a_chain_of_5000_branches() {
    let branches = numbered(5000, "if a == @ { @ } else ");
    check(&format!("fn f(a: u32) -> u32 {{ {branches}\n{{ true }} }} // E0308"));
}
