//! What could not be seen never becomes an error or a wrong type. Each case is beside its twin, where all can be seen.

use crate::support::*;

/// `source` has an error if `$` is `seen`, and none if it is `unseen`.
#[track_caller]
fn check(source: &str, seen: &str, unseen: &str, error: &str) {
    assert_eq!(errors(&database(&source.replace('$', seen))), [error]);
    assert_eq!(errors(&database(&source.replace('$', unseen))), [""; 0]);
}

#[test]
fn a_failed_macro_may_have_added_impls_and_members() {
    check("struct S; $ fn run() { S.fly(); }", "", "lost!();", "E0599 fly");
    check("struct S; impl S { $ } fn run() { S::new(); }", "", "lost!();", "E0599 new");
    check("trait T {} $ struct S; fn take(_: impl T) {} fn run() { take(S) }", "", "#[derive(Lost)]", "E0277 S");
}

#[test]
fn a_failed_attribute_may_have_changed_its_item() {
    check("$ fn take(_: u8) {} fn run() { take() }", "", "#[lost::it]", "E0061 take");
    check("$ struct S {} fn run(s: S) { s.x; }", "", "#[lost::it]", "E0609 x");
}

#[test]
fn an_unresolved_name_may_be_any_trait_or_type() {
    check("trait T {} fn run<A: $>(a: A) { a.fly(); }", "T", "Lost", "E0599 fly");
    check("$ struct S; fn run() { S.fly(); }", "", "use lost::*;", "E0599 fly");
    check("fn run(a: ($,)) -> (u8,) { a }", "bool", "Lost", "E0308 a");
}

#[test]
fn unseen_code_may_have_diverged_or_settled_a_variable() {
    check("fn run() -> u8 { $; }", "1", "lost!()", "E0308 u8");
    let source =
        "trait T {} impl T for u8 {} impl T for u16 {} fn take(_: impl T) {} fn run() { let a = 1; $; take(a) }";
    check(source, "a", "lost!(a)", "E0277 a");
}

#[test]
fn an_unknown_type_stays_local() {
    let db =
        database("fn run() { let touched = 1; let lost = missing(touched); let pair = (lost, true); let other = 1; }");
    let types = ["touched", "pair", "other"].map(|name| type_of(&db, name));
    assert_eq!(types, ["{unknown}", "({unknown}, bool)", "i32"]);
}
