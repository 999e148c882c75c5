//! The host says what a call has read, and gives the state of each such thing without running a macro.

use sage_index::Key;
use sage_ir::host::{Host, MacroKind, Outside, PathAspect};
use sage_workspace::Workspace;

use crate::fixture::{Fixture, plain};
use crate::macro_reads::FILES;
use crate::macro_variables::{reads, variable};
use crate::macros::call_with_reads;

fn state(workspace: &Workspace, read: &Outside) -> u64 {
    workspace.host().state_of(plain(workspace, "app"), read)
}

fn content(path: &str) -> Outside {
    Outside::Path { path: path.into(), aspect: PathAspect::Content }
}

#[test]
fn a_call_reports_the_same_reads_whether_it_is_run_or_stored() {
    let readers = r#"
#[proc_macro] pub fn file(_: TokenStream) -> TokenStream { quote(std::fs::read_to_string("grammar").unwrap()) }
#[proc_macro] pub fn folder(_: TokenStream) -> TokenStream { quote(std::env::current_dir().unwrap().iter().count()) }
//- grammar
one"#;
    let mut fixture = Fixture::new(&format!("{FILES}{readers}"));
    let entry = Outside::Path { path: "grammar".into(), aspect: PathAspect::Entry };
    let expected = [vec![entry, content("grammar")], vec![Outside::CurrentFolder]];
    let workspace = fixture.load();
    assert_eq!(["file", "folder"].map(|name| reads(&workspace, name)), expected);

    fixture.set("SAGE_MACRO_SERVER", "no-such-server");
    let workspace = fixture.load();
    assert_eq!(["file", "folder"].map(|name| reads(&workspace, name)), expected);
    assert_eq!(reads(&workspace, "pure"), [Outside::Unrepeatable]);
}

#[test]
fn a_macro_that_can_be_edited_is_itself_a_read() {
    let fixture = Fixture::new(FILES);
    let workspace = fixture.load();
    let code = Outside::MacroCode(plain(&workspace, "macros").id);
    assert_eq!(call_with_reads(&workspace, "pure", MacroKind::Bang, &[], 0).1, std::slice::from_ref(&code));
    let before = state(&workspace, &code);
    assert_eq!(state(&fixture.load(), &code), before);
    fixture.write("main", &FILES.replace("quote(\"\")", "quote(1)"));
    assert_ne!(state(&fixture.load(), &code), before);
}

#[test]
fn a_state_is_shared_by_worktrees_and_pinned_by_a_host() {
    let mut fixture = Fixture::new(&format!("{FILES}//- grammar\none"));
    let (file, setting) = (content("grammar"), variable("SETTING"));
    let first = fixture.load();
    fixture.copy("main", "other");
    let other = fixture.load_at("other");
    for shared in [&file, &setting] {
        assert_eq!(state(&first, shared), state(&other, shared), "{shared}");
    }
    for own in [Outside::CurrentFolder, Outside::Unrepeatable, variable("CARGO_MANIFEST_DIR")] {
        assert_ne!(state(&first, &own), state(&other, &own), "{own}");
    }

    assert!(!first.is_stale());
    fixture.write("main", "//- grammar\ntwo");
    assert_eq!(state(&first, &file), state(&other, &file));
    assert!(first.is_stale() && !other.is_stale());
    fixture.set("SETTING", "");
    let later = fixture.load();
    for changed in [file, setting, Outside::AllVariables] {
        assert_ne!(state(&later, &changed), state(&first, &changed), "{changed}");
    }
}

#[test]
fn a_state_that_may_stand_for_a_secret_keeps_results_out_of_the_index() {
    let mut fixture = Fixture::new(&format!("{FILES}//- .cargo/config.toml\n[env]\nCONFIGURED = \"secret\""));
    fixture.set("SETTING", "secret");
    let reaches_index = |read: &Outside| {
        let (workspace, key) = (fixture.load(), Key::of(read.to_string().as_bytes()));
        state(&workspace, read);
        workspace.host().results(plain(&workspace, "app").id).put_blob(key, &true);
        fixture.store().blob::<bool>(key).is_some()
    };
    for private in [variable("SETTING"), variable("CONFIGURED"), Outside::AllVariables, content("grammar")] {
        assert!(!reaches_index(&private), "{private}");
    }
    for public in [variable("NOT_SET"), variable("CARGO_PKG_VERSION"), variable("CARGO_CRATE_NAME")] {
        assert!(reaches_index(&public), "{public}");
    }
}
