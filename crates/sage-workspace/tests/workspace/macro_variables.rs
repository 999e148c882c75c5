//! A call depends on the variables that it was seen to read, and on all of them where that cannot be seen.

use sage_ir::host::{MacroKind, Outside};
use sage_workspace::Workspace;

use crate::fixture::Fixture;
use crate::macro_reads::{FILES, hide_server, run};
use crate::macros::{call_with_reads, tokens};

const READERS: &str = r#"
fn setting() -> String { std::env::var("SETTING").unwrap_or("unset".into()) }
#[proc_macro] pub fn reads(_: TokenStream) -> TokenStream { quote(setting()) }
#[proc_macro] pub fn in_thread(_: TokenStream) -> TokenStream { quote(std::thread::spawn(setting).join().unwrap()) }
#[proc_macro] pub fn through_c(_: TokenStream) -> TokenStream {
    extern "C" { fn getenv(name: *const i8) -> *const i8; }
    let value = unsafe { getenv(c"SETTING".as_ptr()).as_ref().map(|value| std::ffi::CStr::from_ptr(value)) };
    quote(value.map_or("unset", |value| value.to_str().unwrap()))
}
#[proc_macro] pub fn follows(_: TokenStream) -> TokenStream { quote(std::env::var(setting()).unwrap()) }
"#;

/// All that the call rests on but the macro's own code.
pub fn reads(workspace: &Workspace, name: &str) -> Vec<Outside> {
    let (_, mut reads) = call_with_reads(workspace, name, MacroKind::Bang, &tokens("input"), 0);
    reads.retain(|read| !matches!(read, Outside::MacroCode(_)));
    reads
}

pub fn variable(name: &str) -> Outside {
    Outside::Variable(name.to_owned())
}

#[test]
fn a_call_runs_again_only_for_a_variable_that_it_read() {
    let mut fixture = Fixture::new(&format!("{FILES}{READERS}"));
    let outputs = |fixture: &Fixture| {
        let workspace = fixture.load();
        ["pure", "reads", "in_thread", "through_c"].map(|name| run(&workspace, name))
    };
    let first = outputs(&fixture);
    assert_eq!(first.clone().map(|(_, value)| value), ["", "unset", "unset", "unset"]);
    fixture.set("OTHER", "one");
    assert_eq!(outputs(&fixture), first);
    assert_eq!(reads(&fixture.load(), "pure"), []);
    assert_eq!(reads(&fixture.load(), "reads"), [variable("SETTING")]);

    fixture.set("SETTING", "OTHER");
    let second = outputs(&fixture);
    assert_eq!(second[0], first[0]);
    assert_eq!(second.map(|(_, value)| value), ["", "OTHER", "OTHER", "OTHER"]);

    // One variable names the next.
    let followed = run(&fixture.load(), "follows");
    fixture.set("SETTING", "CARGO_PKG_NAME");
    assert_eq!(run(&fixture.load(), "follows").1, "app");
    fixture.set("SETTING", "OTHER");
    assert_eq!(run(&fixture.load(), "follows"), followed);
    fixture.set("OTHER", "two");
    assert_eq!(run(&fixture.load(), "follows").1, "two");
}

#[test]
fn a_variable_from_a_build_script_concerns_only_the_calls_that_read_it() {
    let script = r#"
#[proc_macro] pub fn commit(_: TokenStream) -> TokenStream { quote(std::env::var("COMMIT").unwrap()) }
//- build.rs
fn main() {
    println!("cargo::rerun-if-changed=head");
    println!("cargo::rustc-env=COMMIT={}", std::fs::read_to_string("head").unwrap());
}
//- head
one"#;
    let fixture = Fixture::new(&format!("{FILES}{READERS}{script}"));
    let workspace = fixture.load();
    let unconcerned = run(&workspace, "reads");
    assert_eq!(run(&workspace, "commit").1, "one");
    fixture.write("main", "//- head\ntwo");
    let workspace = fixture.load();
    assert_eq!(run(&workspace, "commit").1, "two");
    assert_eq!(run(&workspace, "reads"), unconcerned);
}

#[test]
fn a_value_that_a_static_keeps_counts_for_later_calls() {
    let keeper = r#"
static KEPT: std::sync::OnceLock<String> = std::sync::OnceLock::new();
#[proc_macro] pub fn first(_: TokenStream) -> TokenStream { quote(KEPT.get_or_init(setting)) }
#[proc_macro] pub fn later(_: TokenStream) -> TokenStream { quote(KEPT.get_or_init(setting)) }"#;
    let fixture = Fixture::new(&format!("{FILES}{READERS}{keeper}"));
    let workspace = fixture.load();
    assert_eq!(reads(&workspace, "first"), [variable("SETTING")]);
    assert_eq!(reads(&workspace, "later"), [variable("SETTING")]);
}

#[test]
fn a_call_whose_variables_cannot_be_named_depends_on_all() {
    let ways = [
        r#"std::env::vars().find(|(name, _)| name == "SETTING").unwrap().1"#,
        r#"String::from_utf8(std::process::Command::new("printenv").arg("SETTING").output().unwrap().stdout).unwrap().trim()"#,
        r#"std::fs::read_to_string("/proc/self/environ").unwrap().split('\0').find_map(|it| it.strip_prefix("SETTING=")).unwrap()"#,
    ];
    let mut fixture = Fixture::new(FILES);
    let check = |fixture: &mut Fixture, way: &str| {
        fixture.write(
            "main",
            &format!("{FILES}#[proc_macro] pub fn any(_: TokenStream) -> TokenStream {{ quote({way}) }}"),
        );
        for value in ["one", "two"] {
            fixture.set("SETTING", value);
            let workspace = fixture.load();
            assert_eq!(run(&workspace, "any").1, value, "{way}");
            assert!(reads(&workspace, "any").contains(&Outside::AllVariables), "{way}");
        }
    };
    for way in ways {
        check(&mut fixture, way);
    }
    hide_server(&mut fixture);
    check(&mut fixture, r#"std::env::var("SETTING").unwrap()"#);
}
