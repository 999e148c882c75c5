//! Input that would never end is cut short, and the rest of the crate still answers.

use sage_resolve::*;

use crate::support::*;

/// What went wrong anywhere in the crate, after checking that a healthy function beside it resolves.
fn complaints(source: &str) -> String {
    let source = format!("fn healthy(x: u8) {{ x }}\n{source}");
    let analyse = move || {
        let db = database(&source);
        let body = resolved_body(&db, def(&db, "healthy"));
        assert!(
            body.code
                .paths
                .iter()
                .all(|(path, _)| !matches!(body.path(path).segments[0], Meaning::Missing | Meaning::Unknown(_)))
        );
        let complain = |def| {
            let (code, resolved) = (&resolved_body(&db, def).code, resolved_body(&db, def));
            let failures: Vec<_> = code.macro_calls.iter().filter_map(|(_, call)| call.failure.as_ref()).collect();
            format!("{:?} {failures:?} {:?} {:?}", problems(&db, def), code.faults, resolved.diagnostics)
        };
        all_defs(&db).into_iter().map(complain).collect()
    };
    std::thread::Builder::new().stack_size(256 << 20).spawn(analyse).unwrap().join().unwrap()
}

#[test]
fn a_macro_that_calls_itself_twice() {
    let definition = "macro_rules! both { () => { both!(); both!(); } }";
    assert!(complaints(&format!("{definition} both!();")).contains("RecursionLimit"));
    assert!(complaints(&format!("{definition} fn f() {{ both!(); }}")).contains("RecursionLimit"));
}

#[test]
fn a_macro_that_doubles_its_input() {
    let definition = "macro_rules! grow { ($($t:tt)*) => { grow! { $($t)* $($t)* } } }";
    assert!(complaints(&format!("{definition} fn f() {{ grow!(x) }}")).contains("limit"));
}

#[test]
fn a_module_that_holds_itself() {
    assert!(complaints("#[path = \"lib.rs\"] mod again;").contains("CircularFile"));
}

#[test]
fn imports_that_go_round() {
    assert!(!complaints("use self::a as b; use self::b as a; fn f() { a() }").contains("cannot find"));
}

#[test]
fn deep_nesting() {
    assert!(complaints(&format!("fn f() {{ {}1{} }}", "(".repeat(50_000), ")".repeat(50_000))).contains("limit"));
    assert!(complaints(&format!("fn f() {{ 1{} }}", " + 1".repeat(50_000))).contains("limit"));
}
