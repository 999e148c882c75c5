//! A check ends in errors, clean or "could not tell", and never passes what it did not check.

use sage_analysis::{Report, Session, Verdict};

use crate::fixture::{Fixture, manifest};

fn check(source: &str) -> Report {
    Fixture::new(source).open().check(&[]).unwrap()
}

fn check_all_targets(fixture: &Fixture) -> Report {
    let mut options = fixture.options();
    options.all_targets = true;
    Session::open(&fixture.root, &options).unwrap().check(&[]).unwrap()
}

/// Each error as `line code`.
fn errors(report: &Report) -> Vec<String> {
    let spell =
        |it: &sage_analysis::Diagnostic| format!("{} {}", it.span.start.line, it.code.as_deref().unwrap_or("-"));
    report.diagnostics.iter().map(spell).collect()
}

#[track_caller]
fn assert_clean(source: &str) {
    let report = check(source);
    assert_eq!(report.verdict(), Verdict::Clean, "{source}\n{report:#?}");
}

#[track_caller]
fn assert_errors(source: &str, expected: &[&str]) {
    let report = check(source);
    assert_eq!(errors(&report), expected, "{source}\n{report:#?}");
}

/// That there is no error, and that a place on this line is listed with these words.
#[track_caller]
fn assert_unchecked(report: &Report, line: u32, words: &str) {
    assert_eq!(report.verdict(), Verdict::CouldNotTell, "{report:#?}");
    assert!(report.unchecked.iter().any(|it| it.span.start.line == line && it.why.contains(words)), "{report:#?}");
}

#[test]
fn an_unresolved_import_does_not_excuse_itself_or_another() {
    assert_errors("use serde::Serialize;\n#[derive(Serialize)] pub struct S;", &["1 E0432"]);
    assert_errors("use serde::*;\nuse rand::*;", &["1 E0432", "2 E0432"]);
    assert_errors("use log::make;\nmake!();\nuse absent::Thing;", &["1 E0432", "3 E0432"]);
    assert_errors("#[macro_use] extern crate absent;\nfn f() { say!() }", &["1 E0463"]);
    assert_eq!(check("mod a { pub use crate::X; }\nuse a::X;").verdict(), Verdict::Errors);
}

#[test]
fn an_import_may_lead_back_to_a_glob_beside_it() {
    assert_clean("mod a { pub(crate) use crate::S; } mod b { pub struct S; } use self::a::S; use self::b::*;");
}

#[test]
fn built_in_attributes_and_tools_can_be_imported() {
    assert_clean("use allow as permit; use rustfmt as layout;");
    assert_errors("use allov as permit;", &["1 E0432"]);
}

#[test]
fn an_import_in_a_block_serves_the_calls_above_it() {
    assert_clean("fn f() -> u8 { let n = unit!(); macro_rules! one { () => { 1 } } use one as unit; n }");
    assert_clean("fn f() { macro_rules! any { () => {} } show!(); use std::println as show; }");
    assert_clean(
        "macro_rules! make { ($name:ident) => { macro_rules! $name { () => { 1 } } } }
        fn f() -> u8 { make!(one); use one as unit; unit!() }",
    );
    let shadowed = "macro_rules! one { () => { true } }
        fn f() -> bool { let early = one!(); macro_rules! one { () => { 1 } } use one as unit; let _: u8 = unit!(); early }";
    assert_clean(shadowed);
}

#[test]
fn an_impl_that_a_macro_gives_in_another_body_is_found_or_excuses_the_error() {
    let definition = "macro_rules! weigh { () => { impl crate::Ore { pub fn mass(&self) {} } } }";
    let rest = "pub struct Ore;\nfn elsewhere() { weigh!(); }\nfn user() { Ore.mass() }";
    let fixture = Fixture::new(&format!("{definition} {rest}"));
    assert!(fixture.open().check(&[]).unwrap().passed());
    fixture.replace("src/lib.rs", "weigh!();", "");
    assert_eq!(errors(&fixture.open().check(&[]).unwrap()), ["3 E0599"]);

    let apart = Fixture::new(&format!("#[macro_use] mod rules; {rest}\n//- src/rules.rs\n{definition}"));
    for _ in ["fresh", "stored"] {
        assert_unchecked(&apart.open().check(&[]).unwrap(), 3, "gives an impl");
    }
}

#[test]
fn built_in_macros_have_their_real_values() {
    let files = "\n//- src/format.txt\n{} and {}\n//- src/data.bin\nabc";
    assert_clean(&format!("fn f() {{ format!(include_str!(\"format.txt\"), 1, 2); }}{files}"));
    assert_errors(&format!("fn f() {{ format!(include_str!(\"format.txt\"), 1); }}{files}"), &["1 -"]);
    assert_errors(
        &format!(
            "const A: &[u8; 4] = include_bytes!(\"data.bin\");\nconst B: &[u8; 5] = include_bytes!(\"data.bin\");{files}"
        ),
        &["2 E0308"],
    );
    assert_errors(
        "const A: &str = include_str!(\"absent\");\n#[doc = include_str!(\"absent\")] fn f() {}",
        &["1 -", "2 -"],
    );
    assert_errors(
        "const A: &str = env!(\"CARGO_PKG_NAME\");\nconst B: &str = env!(\"NOBODY_SETS_THIS\");
        const C: Option<&str> = option_env!(\"NOBODY_SETS_THIS\");",
        &["2 -"],
    );
    let reported = check("\n\n  compile_error!(concat!(file!(), \":\", line!(), \":\", column!()));");
    assert_eq!(reported.diagnostics[0].message, "src/lib.rs:2:54");
}

#[test]
fn what_rests_on_a_file_a_variable_or_a_line_is_checked_again() {
    let fixture = Fixture::new(
        "pub fn f() -> [u8; line!() as usize] { [0] }\npub fn g() { format!(include_str!(\"format.txt\")); }
//- src/format.txt\nplain",
    );
    let found = || errors(&fixture.open().check(&[]).unwrap());
    assert_eq!(found(), [""; 0]);
    fixture.replace("src/lib.rs", "pub fn f", "\npub fn f");
    assert_eq!(found(), ["2 E0308"]);
    fixture.replace("src/lib.rs", "\npub fn f", "pub fn f");
    fixture.write("src/format.txt", "{}");
    assert_eq!(found(), ["2 -"]);

    let fixture = Fixture::new("pub fn f() { format!(env!(\"FORMAT\")); }");
    let verdict = |value: &str| {
        let mut options = fixture.options();
        options.env.insert("FORMAT".to_owned(), value.to_owned());
        Session::open(&fixture.root, &options).unwrap().check(&[]).unwrap().verdict()
    };
    assert_eq!([verdict("plain"), verdict("{}")], [Verdict::Clean, Verdict::Errors]);
}

#[test]
fn a_constant_that_is_not_evaluated_decides_nothing() {
    // Sage does not work out the place of a caller.
    let constant = "struct K; impl K { const N: usize = 4 + std::panic::Location::caller().line() as usize / 100; }";
    assert_clean(&format!("{constant} fn g() -> usize {{ K::N }}"));
    assert_unchecked(&check(&format!("{constant}\nfn f(a: [u8; K::N]) -> [u8; 4] {{ a }}")), 2, "constant");
    assert_unchecked(&check(&format!("{constant}\nfn f(a: [u8; K::N]) -> [u8; 5] {{ a }}")), 2, "constant");

    let impls =
        "struct S<const N: usize>; impl S<3> { fn get(self) -> bool { true } } impl S<4> { fn get(self) -> u8 { 0 } }";
    let fixture = Fixture::new(&format!("{constant} {impls}\nfn f(s: S<{{ K::N }}>) -> u8 {{ s./*@use*/get() }}"));
    assert_unchecked(&fixture.open().check(&[]).unwrap(), 2, "");
    assert_eq!(fixture.open().definition(&fixture.at("use")).results, []);
}

#[test]
fn constants_of_plain_arithmetic_are_evaluated() {
    let constants = "enum E { A = 2, B } const N: usize = if size_of::<u32>() > 2 { E::B as usize } else { 0 } + (!0u8 >> 7) as usize;";
    assert_clean(&format!("{constants} fn f(a: [u8; N]) -> [u8; 4] {{ a }}"));
    assert_errors(&format!("{constants}\nfn f(a: [u8; N]) -> [u8; 5] {{ a }}"), &["2 E0308"]);
}

#[test]
fn an_auto_trait_that_is_not_worked_out_picks_no_method() {
    let fixture = Fixture::new(
        "struct W<T>(T); impl<T: Send> W<T> { fn kind(&self) -> u8 { 0 } }
        trait Other { fn kind(&self) -> bool { true } } impl<T> Other for T {}
        fn hidden() -> impl Sized { std::rc::Rc::new(0) }
        fn f() -> bool { W(hidden())./*@use*/kind() }",
    );
    assert_unchecked(&fixture.open().check(&[]).unwrap(), 4, "");
    assert_eq!(fixture.open().definition(&fixture.at("use")).results, []);
    assert_clean("fn hidden() -> impl Sized { 0 } fn send(_: impl Send) {} fn f() { send(hidden()); send(async {}) }");
}

#[test]
fn what_a_recursive_call_tells_of_its_own_impl_trait_is_no_error() {
    let source = "trait Q {} impl<O, F: Fn() -> O> Q for (F, O) {} fn take(_: impl Q) {}\nfn f() -> impl Sized { take((f, ())) }";
    assert_unchecked(&check(source), 2, "");
}

#[test]
fn a_const_in_a_pattern_covers_its_own_value() {
    let levels = "#[derive(PartialEq)] enum Inner { Low, High } #[derive(PartialEq)] struct Level(Inner);
        impl Level { const LOW: Level = Level(Inner::Low); const HIGH: Self = Self(Inner::High); const TOP: Self = Self::HIGH; }";
    assert_clean(&format!("{levels} fn f(level: Level) {{ match level {{ Level::LOW | Level::TOP => {{}} }} }}"));
    assert_errors(&format!("{levels}\nfn f(level: Level) {{ match level {{ Level::LOW => {{}} }} }}"), &["3 E0004"]);

    let unknown = "struct K; impl K { const YES: bool = std::panic::Location::caller().line() > 0; }";
    assert_unchecked(&check(&format!("{unknown}\nfn f(b: bool) {{ match b {{ K::YES | false => {{}} }} }}")), 2, "");
}

#[test]
fn everyday_code_leaves_nothing_unchecked() {
    assert_clean("fn f(list: Vec<u8>) -> u8 { let [only] = list.try_into().unwrap(); only }");
    assert_clean("fn f(e: std::io::Error) -> Box<dyn std::error::Error> { Box::new(e) as Box<_> }");
    assert_clean("fn f() -> usize { std::mem::offset_of!(((u8, u8), u8), 0.1) }");
    assert_clean("fn f() -> bool { <u8 as PartialEq>::eq(&1, &2) }");
    let assembly = "unsafe fn f() -> u8 { let a: usize; std::arch::asm!(\"/* {} */\", out(reg) a); a }";
    assert_errors(assembly, &["1 E0308"]);
    assert_clean("unsafe fn f() -> u8 { std::arch::asm!(\"\", options(noreturn)) }");
}

#[test]
fn the_rest_of_a_variadic_function_is_a_variable() {
    // Such a function is not yet stable.
    assert_errors("pub unsafe extern \"C\" fn f(_: u8, rest: ...) { let _ = rest; }", &["1 E0658"]);
    assert_errors("pub unsafe extern \"C\" fn f(_: u8, rest: ...) -> u8 { rest }", &["1 E0658", "1 E0308"]);
}

#[test]
fn an_imported_macro_that_a_later_call_declares_can_declare_items() {
    assert_clean(
        "
pub mod user { use crate::maker::make; make!(); pub fn f(_: Made) {} }
pub mod maker { crate::define!(); pub(crate) use make; }
#[macro_export] macro_rules! define { () => { macro_rules! make { () => { pub struct Made; } } } }",
    );
}

#[test]
fn a_limit_is_listed_with_its_place() {
    let arms: String = (0..5000).map(|number| format!("{number} => {{}}")).collect();
    assert_unchecked(&check(&format!("fn ok() {{}}\nfn f(a: u16) {{ match a {{ {arms} }} }}")), 2, "4096 alternatives");
}

#[test]
fn borrows_past_the_limit_are_listed_and_give_no_error() {
    let moves = "if true { drop(a) }".repeat(1500);
    assert_unchecked(&check(&format!("fn ok() {{}}\nfn f(a: String) {{ loop {{ {moves} }} }}")), 2, "its borrows");
}

#[test]
fn a_variable_that_is_moved_and_given_back_very_often_is_within_the_limit() {
    assert_clean(&format!("pub fn f(mut a: String) {{ {} }}", "a = { a };".repeat(12_000)));
}

#[test]
fn a_macro_that_was_not_run_is_listed_and_excuses_what_it_may_declare() {
    let fixture = Fixture::with_helper(
        "helper::alias!();\npub fn f() -> Result<u8> { Ok(0) }\npub fn g() -> u8 { true }
//- helper/src/lib.rs
#[proc_macro] pub fn alias(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    \"type Result<T> = std::result::Result<T, ()>;\".parse().unwrap()
}",
    );
    let mut options = fixture.options();
    options.no_build = true;
    let report = Session::open(&fixture.root, &options).unwrap().check(&[]).unwrap();
    assert_eq!(errors(&report), ["3 E0308"], "{report:#?}");
    let is_listed =
        |line, words| report.unchecked.iter().any(|it| it.span.start.line == line && it.why.contains(words));
    assert!(is_listed(1, "alias") && is_listed(2, "may declare `Result`"), "{report:#?}");
}

#[test]
fn what_a_revision_left_unchecked_counts_only_in_an_edited_item() {
    let fixture = Fixture::committed(
        "const fn four() -> usize { 4 + std::panic::Location::caller().line() as usize / 100 }\npub fn f(a: [u8; four()]) -> [u8; 4] { a }\npub fn g() { 1; }",
    );
    let since = || fixture.open().check_since(&[], "HEAD").unwrap();
    fixture.replace("src/lib.rs", "const fn", "\nconst fn");
    fixture.replace("src/lib.rs", "1;", "2;");
    assert_eq!(since().verdict(), Verdict::Clean);
    fixture.replace("src/lib.rs", "{ a }", "{ a; [0; four()] }");
    assert_unchecked(&since(), 3, "constant");
}

#[test]
fn an_error_has_labelled_places_and_fixes_of_several_edits() {
    let twice = check("fn f() {}\nfn f() {}");
    let related: Vec<u32> = twice.diagnostics[0].related.iter().map(|label| label.span.start.line).collect();
    assert_eq!((errors(&twice), related), (vec!["2 E0428".to_owned()], vec![1]));

    let report = check("struct S { a: &u8 }");
    let edits: Vec<&str> = report.diagnostics[0].suggestions[0].edits().map(|(_, text)| text).collect();
    assert_eq!(edits, ["<'a>", "'a "]);
}

#[test]
fn a_program_needs_main_and_a_module_one_file() {
    assert_errors("// empty\n//- src/main.rs\nfn other() {}", &["1 E0601"]);
    assert_errors("mod a;\n//- src/a.rs\n\n//- src/a/mod.rs\n", &["1 E0761"]);
}

#[test]
fn a_cfg_that_cannot_be_evaluated_is_an_error_and_not_false() {
    assert_errors("#[cfg(none(unix))] fn f() {}", &["1 E0537"]);
    assert_errors("fn f() { #[cfg(not(unix, windows))] g(); }\nfn h() { #[cfg(any())] g(); }", &["1 E0805"]);
}

#[test]
fn only_a_macro_crate_exports_a_proc_macro() {
    assert_errors("#[proc_macro] pub fn go() {}", &["1 -"]);
}

#[test]
fn a_derive_under_another_name_is_listed() {
    assert_unchecked(
        &check("use derive as make;\n#[make(Clone)] struct S; fn f(s: &S) -> S { s.clone() }"),
        2,
        "derive",
    );
    assert_clean("#[r#derive(Clone)] struct S; fn f(s: &S) -> S { s.clone() }");
}

#[test]
fn main_and_tests_have_the_signatures_that_the_runtime_calls() {
    let program = |source: &str| format!("// empty\n//- src/main.rs\n{source}");
    assert_errors(&program("async fn main() {}"), &["1 E0752"]);
    assert_errors(&program("fn main(_: u8) {}"), &["1 E0580"]);
    assert_errors(&program("fn main() -> u8 { 0 }"), &["1 E0277"]);
    assert_errors(&program("const main: u8 = 0;"), &["1 E0601"]);
    assert_clean(&program("fn main() -> Result<(), String> { Ok(()) } mod m { fn main(_: u8) {} }"));
    let tests = "#[test] async fn a() {}\n#[test] fn b(_: u8) {}\n#[test] fn c() -> u8 { 0 }\n#[test] fn d() {}";
    assert_eq!(errors(&check_all_targets(&Fixture::new(tests))), ["1 -", "2 -", "3 E0277"]);
}

#[test]
fn a_target_without_a_harness_is_a_program() {
    let rest = "[[test]]\nname = \"own\"\nharness = false\n[[example]]\nname = \"part\"\ncrate-type = [\"lib\"]";
    let fixture = Fixture::new(&format!(
        "// empty\n//- Cargo.toml\n{}\n//- examples/part.rs\n\n//- tests/own.rs\n#[test] fn t() {{ absent() }} fn main() {{}}",
        manifest("app", rest)
    ));
    assert!(check_all_targets(&fixture).passed());
    fixture.write("tests/own.rs", "#[test] fn t() {}");
    fixture.write("examples/whole.rs", "fn other() {}");
    assert_eq!(errors(&check_all_targets(&fixture)), ["1 E0601", "1 E0601"]);
}

#[test]
fn a_program_cannot_name_a_library_that_is_only_for_c() {
    let manifest = manifest("app", "[lib]\ncrate-type = [\"cdylib\"]");
    assert_errors(
        &format!("pub fn f() {{}}\n//- Cargo.toml\n{manifest}\n//- src/main.rs\nfn main() {{ app::f() }}"),
        &["1 E0433"],
    );
}

#[test]
fn a_file_that_a_body_loads_is_checked() {
    for loader in ["#[path = \"inner.rs\"] mod m;", "mod m { include!(\"inner.rs\"); }"] {
        let fixture = Fixture::new(&format!("pub fn f() {{ {loader} }}\n//- src/inner.rs\npub fn g() -> u8 {{ 0 }}"));
        let found = || errors(&fixture.open().check(&[]).unwrap());
        assert_eq!(found(), [""; 0]);
        fixture.write("src/inner.rs", "\npub fn g() -> u8 { true }");
        assert_eq!(found(), ["2 E0308"], "{loader}");
        fixture.write("src/inner.rs", "pub fn g() { \"");
        assert!(found().contains(&"1 E0765".to_owned()), "{loader}");
    }
}

#[test]
fn an_attribute_inside_an_item_is_a_helper_of_its_derive_or_an_error() {
    let fixture = Fixture::with_helper(
        "#![nope]\n#[derive(helper::Make)] pub struct A { #[make(x)] a: u8 }\n#[derive(helper::Make)] pub struct B(#[mako] u8);
pub enum C { #[make] X, #[cfg(any())] #[make] Y }
//- helper/src/lib.rs
use proc_macro::*;
#[proc_macro_derive(Make, attributes(make))] pub fn make(item: TokenStream) -> TokenStream { item.to_string(); TokenStream::new() }",
    );
    let report = fixture.open().check(&[]).unwrap();
    assert_eq!(errors(&report), ["1 -", "3 -", "4 -"]);
    assert!(report.unchecked.iter().all(|place| !place.span.start.file.starts_with("helper")), "{report:#?}");
}
