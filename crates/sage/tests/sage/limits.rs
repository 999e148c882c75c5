//! Past a limit an item is refused with the limit's name, and the rest still answers.
//!
//! Each process has 2 GB of address space. It also has a minute of processor time, only so that a hang fails.

use crate::fixture::Fixture;
use crate::process::{Finished, finish, limited, sage};

const HEALTHY: &str = "pub fn healthy(text: &str) -> bool { text.len() }";

fn bounded(fixture: &Fixture, arguments: &[&str]) -> Finished {
    finish(limited("-v 2000000 && ulimit -t 60", &sage(&fixture.root, arguments)), "")
}

/// What `check` says of the source, after it and `def` have seen the healthy function before it.
#[track_caller]
fn complaints(source: &str) -> String {
    let fixture = Fixture::new(&format!("{HEALTHY}\n{source}"));
    assert!(bounded(&fixture, &["def", "src/lib.rs:1:len"]).text().contains("str::len"));
    for question in ["outline", "spans"] {
        bounded(&fixture, &[question, "src/lib.rs"]).text();
    }
    let Finished { stdout, stderr, .. } = bounded(&fixture, &["check", "--message-format=short"]);
    let (first, rest) = stdout.split_once('\n').unwrap_or_default();
    assert!(first.starts_with("src/lib.rs:1:38: error[E0308]"), "{stdout}{stderr}");
    rest.to_owned() + &stderr
}

#[track_caller]
fn assert_refused(source: &str, limit: &str) {
    let complaints = complaints(source);
    assert!(complaints.contains(limit), "{:.60}: {complaints:.600}", source);
}

#[test]
fn nesting() {
    let nested = |open: &str, core: &str, close: &str| format!("{}{core}{}", open.repeat(50_000), close.repeat(50_000));
    for expression in [nested("(", "1", ")"), nested("!", "1", ""), nested("{", "", "}"), nested("|| ", "1", "")] {
        assert_refused(&format!("fn f() {{ let _ = {expression}; }}"), "4096");
    }
    assert_refused(&format!("type T = {};", nested("Option<", "u8", ">")), "4096");
    assert_refused(&format!("fn f() {{ 1{}; }}", ".clone()".repeat(50_000)), "10000");
    assert_refused(&nested("mod m {", "", "}"), "64 deep");
}

#[test]
fn macros() {
    let doubling = "macro_rules! grow { ($($t:tt)*) => { grow! { $($t)* $($t)* } } }";
    assert_refused(&format!("{doubling} grow!(x);"), "limit");
    assert_refused(&format!("{doubling} fn f() {{ grow!(x) }}"), "limit");
    assert_refused("macro_rules! both { () => { both!(); both!(); } } both!();", "1024");
}

#[test]
fn types_and_traits() {
    assert_refused(&format!("fn f() {{ let a = 1u8; {} }}", "let a = (a, a);".repeat(100)), "50000 nodes");
    assert_refused(
        "trait T { fn m(&self); } impl<A> T for (A,) where ((A,),): T { fn m(&self) {} } fn f() { (0u8,).m() }",
        "128",
    );
    let endless = "struct S; impl std::ops::Deref for S { type Target = S; fn deref(&self) -> &S { self } }";
    assert_refused(&format!("{endless} fn f() {{ S.missing() }}"), "32 dereferences");

    let fixture = Fixture::new(&format!("{endless} fn f() {{ S.missing() }}"));
    assert!(bounded(&fixture, &["def", "src/lib.rs:1:missing"]).stderr.contains("32 dereferences"));
}

#[test]
fn cycles() {
    assert_refused(
        "#[path = \"../src/round.rs\"] mod again;\n//- src/round.rs\n#[path = \"round.rs\"] mod again;",
        "includes itself",
    );
    assert_refused("type A = B; type B = A; fn f(a: A) { a.m() }", "could not be fully checked");
    assert_refused("trait A: B {} trait B: A {} fn f<T: A>(t: T) { t.m() }", "error");
}

#[test]
fn a_file_that_is_too_large() {
    let fixture = Fixture::new("mod large;\nfn f() {}");
    std::fs::File::create(fixture.root.join("src/large.rs")).unwrap().set_len(65 << 20).unwrap();
    assert!(bounded(&fixture, &["check"]).stdout.contains("limit of 64 MiB"));
    bounded(&fixture, &["def", "f"]).text();
}
