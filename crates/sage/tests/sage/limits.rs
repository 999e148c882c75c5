//! Past a limit an item is refused with the limit's name, and the rest still answers.
//!
//! On Unix each process has 2 GB of address space. It also has a minute of processor time, only so that a hang fails.

use crate::fixture::Fixture;
use crate::process::{Finished, finish, sage};

const HEALTHY: &str = "pub fn healthy(text: &str) -> bool { text.len() }";

fn bounded(fixture: &Fixture, arguments: &[&str]) -> Finished {
    let command = sage(&fixture.root, arguments);
    #[cfg(unix)]
    let command = crate::process::limited("-v 2000000 && ulimit -t 60", &command);
    finish(command, "")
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

/// The text for each number from 0 on. In it `@` stands for the number, and `^` for the next.
pub fn numbered(count: usize, text: &str) -> String {
    (0..count).map(|number| text.replace('@', &number.to_string()).replace('^', &(number + 1).to_string())).collect()
}

#[track_caller]
fn assert_clean(source: &str) {
    let complaints = complaints(source);
    assert!(complaints.starts_with("1 error in"), "{source:.60}: {complaints:.600}");
}

#[test]
fn nesting() {
    let nested = |open: &str, core: &str, close: &str| format!("{}{core}{}", open.repeat(50_000), close.repeat(50_000));
    for expression in [nested("(", "1", ")"), nested("!", "1", ""), nested("{", "", "}"), nested("|| ", "1", "")] {
        assert_refused(&format!("fn f() {{ let _ = {expression}; }}"), "4096");
    }
    assert_refused(&format!("type T = {};", nested("Option<", "u8", ">")), "4096");
    assert_refused(&format!("fn f() {{ 1{}; }}", ".clone()".repeat(50_000)), "10000");
    assert_refused(&format!("fn f(a: bool) {{ {}{{}} }}", "if a {} else ".repeat(50_000)), "10000");
    assert_refused(&nested("mod m {", "", "}"), "64 deep");
    for (open, core, close) in [("(", "m!()", ")"), ("Iterator<Item: ", "Iterator<Item = m!()>", ">")] {
        let (start, inner) =
            (if core == "m!()" { "" } else { "impl " }, open.repeat(1000) + core + &close.repeat(1000));
        assert_refused(&format!("macro_rules! m {{ () => {{ {start}{inner} }} }} fn f() -> m!() {{}}"), "10000");
    }
}

#[test]
fn broken_code_in_which_the_parser_recurses_as_it_recovers() {
    for unit in ["|| loop % => ", "let ; if "] {
        assert_refused(&format!("fn f() {{ {} }}", unit.repeat(50_000)), "error: expected");
    }
}

#[test]
fn a_broken_attribute_in_which_the_parser_ends_a_statement() {
    assert_refused("fn f() { #[a = &?b c; d] e; }", "error: expected");
}

#[test]
fn broken_types_that_lead_from_one_return_type_to_the_next() {
    assert_refused(&format!("type T = {}();", "()::a::()->".repeat(700_000)), "not checked");
}

#[test]
fn a_constant_of_empty_structs_that_double() {
    let structs = numbered(32, "pub struct Pair^(pub Pair@, pub Pair@);");
    assert_clean(&format!("pub struct Pair0; {structs} pub const ALL: Pair32 = unsafe {{ std::mem::transmute(()) }};"));
}

#[test]
fn a_constant_that_measures_a_struct_packed_to_nothing() {
    let measure = "const SIZE: usize = { let all: &Tail<[u8]> = &Tail(0, [1]); size_of_val(all) };";
    assert_refused(&format!("#[repr(packed(0))] struct Tail<T: ?Sized>(u8, T); {measure}"), "E0589");
}

#[test]
fn macros() {
    let doubling = "macro_rules! grow { ($($t:tt)*) => { grow! { $($t)* $($t)* } } }";
    assert_refused(&format!("{doubling} grow!(x);"), "limit");
    assert_refused(&format!("{doubling} fn f() {{ grow!(x) }}"), "limit");
    assert_refused("macro_rules! both { () => { both!(); both!(); } } both!();", "recursion limit");
}

#[test]
fn a_macro_that_calls_itself_in_a_body_that_it_generates() {
    for item in ["const _: () = { m!(); m!(); m!(); };", "fn f() { m!(); }", "impl S { fn f() { m!(); } }"] {
        let fixture = Fixture::new(&format!("struct S; macro_rules! m {{ () => {{ {item} }} }} m!();"));
        assert!(bounded(&fixture, &["check"]).stdout.contains("bodies within bodies"), "{item}");
    }
}

#[test]
fn macros_whose_single_outputs_are_within_the_limit() {
    let doubling = "([a $($n:tt)*] $($t:tt)*) => { m! { [$($n)*] $($t)* $($t)* } };";
    let rounds = "a ".repeat(18);
    assert_refused(
        &format!("macro_rules! m {{ {doubling} ($($t:tt)*) => {{ m! {{ $($t)* }} }} }} m!([{rounds}] x);"),
        "8000000",
    );
    assert_refused("macro_rules! m { ($a:ident) => { m! { ${concat($a, $a)} } } } m!(x);", "1024 bytes");

    let fixture =
        Fixture::new(&format!("macro_rules! m {{ {doubling} ($($t:tt)*) => {{}} }} m!([{rounds}]\nf); fn f() {{}}"));
    assert_eq!(bounded(&fixture, &["def", "src/lib.rs:2:1"]).status, Some(1));
}

#[test]
fn what_would_take_exponential_time() {
    let (unset, joined) = (numbered(41, "let a@; let b@;"), numbered(40, "a@ = (a^, a^); b@ = (b^, b^);"));
    assert_refused(&format!("fn f() {{ {unset} {joined} a0 = b0; }}"), "50000 nodes");
    let parameters = numbered(40, "T@: Two<T^::A, T^::A>,");
    assert_clean(&format!("trait Two<X, Y> {{ type A; }} fn f<{parameters} T40: Two<(), ()>>() {{}}"));
    let endless = "enum E<T> { A(E<(T, u8)>), B(E<(T, i8)>) }";
    assert_refused(&format!("{endless} fn f(e: E<()>) {{ match e {{ E::A(_) => {{}} }} }}"), "infinite size");
}

#[test]
fn what_would_take_quadratic_time() {
    assert_refused(&format!("fn f(a: u32) {{ match a {{ {} }} }}", numbered(5000, "@ => {}")), "4096 alternatives");
    assert_refused(&format!("fn f() {{ {} }}", numbered(8000, "let _: u8 = true;")), "64 MiB");
    assert_refused(&format!("fn f() {{ concat!({}1); }}", "- ".repeat(500_000)), "expected a literal");
    assert_clean(&format!("use {}{{{}}};", "a::".repeat(20_000), "b,".repeat(20_000)));
    assert!(bounded(&Fixture::new(&"r#\"\n".repeat(500_000)), &["check"]).stdout.contains("unterminated"));
}

#[test]
fn chains_of_definitions() {
    assert_refused(
        &format!("{} type A40000 = u8; fn f(a: A0) -> bool {{ a }}", numbered(40_000, "type A@ = A^;\n")),
        "found `u8`",
    );
    let fixture = Fixture::new(&format!(
        "fn f(_: m0::S) {{}} {} mod m999 {{ pub struct S; }}",
        numbered(999, "mod m@ { pub use crate::m^::*; }")
    ));
    assert!(bounded(&fixture, &["def", "src/lib.rs:1:13"]).stderr.contains("chain of imports"));
}

#[test]
fn an_associated_type_at_the_end_of_a_chain_of_supertraits() {
    let source = |count: usize| {
        let chain = numbered(count, "trait T@: T^ {}\n");
        format!("fn f<A: T0>({}) {{}}\n{chain} trait T{count} {{ type Last; }}", "_: A::Last, ".repeat(500))
    };
    let answer = |count| bounded(&Fixture::new(&source(count)), &["def", "--json", "src/lib.rs:1:19"]).stdout;
    assert!(answer(200).contains("T200::Last"), "{}", answer(200));
    assert!(answer(40_000).contains("unknown"), "{}", answer(40_000));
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
    let aliases = bounded(&Fixture::new("type A = B; type B = A; fn f(a: A) { a.m() }"), &["check"]);
    assert!(aliases.status == Some(1) && aliases.stdout.contains("E0391"), "{aliases:?}");
    assert_refused("trait A: B {} trait B: A {} fn f<T: A>(t: T) { t.m() }", "error");
}

#[test]
fn a_file_that_is_too_large() {
    let fixture = Fixture::new("mod large;\nfn f() {}");
    std::fs::File::create(fixture.root.join("src/large.rs")).unwrap().set_len(65 << 20).unwrap();
    assert!(bounded(&fixture, &["check"]).stdout.contains("limit of 64 MiB"));
    bounded(&fixture, &["def", "f"]).text();
}

#[test]
fn an_endless_constant() {
    let checked = bounded(&Fixture::new("#[allow(long_running_const_eval)] pub const A: u8 = loop {};"), &["check"]);
    assert!(checked.status == Some(2) && checked.stdout.contains("2000000 jumps and calls"), "{checked:?}");
}

#[test]
fn a_huge_function() {
    assert_refused(&format!("pub fn f(x: &mut u8) {{ {} }}", "*x=*x;".repeat(360_000)), "2100000 tokens");
}

#[test]
fn regions_that_explode() {
    let (doubling, copies) = (numbered(13, "let a^ = (a@, a@);"), numbered(600, "let _b@ = a13;"));
    assert_refused(&format!("pub fn f(x: &u8) {{ let a0 = (x, x); {doubling} {copies} }}"), "100000000 steps");
    let nested = numbered(1500, "let c^ = || { c@(); c@() };");
    assert_refused(&format!("pub fn f(x: &u8) {{ let c0 = || x; {nested} }}"), "100000000 steps");
}
