use std::fs;

use sage_analysis::{Session, Status};

use crate::fixture::{Fixture, target};

fn line_of(session: &Session, name: &str) -> Option<u32> {
    session.definition(&target(name)).results.first().map(|definition| definition.location.line)
}

#[test]
fn a_refresh_sees_changed_new_and_deleted_files() {
    let fixture = Fixture::new("mod later;\nfn first() {}");
    let mut session = fixture.open();
    assert_eq!((line_of(&session, "first"), line_of(&session, "later::added")), (Some(2), None));

    // The same length, so that only the content tells.
    fixture.write("src/lib.rs", "fn first() {}\nmod later;\n");
    fixture.write("src/later.rs", "pub fn added() {}");
    session.refresh();
    assert_eq!((line_of(&session, "first"), line_of(&session, "later::added")), (Some(1), Some(1)));

    fs::remove_file(fixture.root.join("src/later.rs")).unwrap();
    session.refresh();
    assert_eq!(line_of(&session, "later::added"), None);
}

#[test]
fn unsaved_text_wins_over_the_disk_until_it_is_dropped() {
    let fixture = Fixture::new("fn item() {}");
    let mut session = fixture.open();
    session.set_overlay("src/lib.rs".as_ref(), Some("\n\nfn item() {}".into()));
    fixture.write("src/lib.rs", "\nfn item() {}");
    session.refresh();
    assert_eq!(line_of(&session, "item"), Some(3));
    session.set_overlay("src/lib.rs".as_ref(), None);
    assert_eq!(line_of(&session, "item"), Some(2));
}

#[test]
fn a_changed_manifest_is_read_again_and_overlays_stay() {
    let fixture = Fixture::new("");
    let mut session = fixture.open();
    session.set_overlay("src/lib.rs".as_ref(), Some("#[cfg(feature = \"extra\")]\nfn optional() {}".into()));
    assert_eq!(line_of(&session, "optional"), None);
    fixture.write("Cargo.toml", &(fixture.read("Cargo.toml") + "default = [\"extra\"]\n"));
    session.refresh();
    assert_eq!(line_of(&session, "optional"), Some(2));
}

#[test]
fn questions_can_be_asked_from_several_threads() {
    let fixture = Fixture::new("fn f(_: /*@use*/String) {}");
    let (session, target) = (fixture.open(), fixture.at("use"));
    std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(|| session.definition(&target).status));
        assert_eq!(threads.map(|thread| thread.join().unwrap()), [Status::Found; 4]);
    });
}

#[test]
fn a_panic_becomes_an_error() {
    let error = sage_analysis::with_large_stack(|| panic!("on purpose")).unwrap_err();
    assert!(error.to_string().ends_with("on purpose"));
}

#[test]
fn a_damaged_index_is_built_again() {
    let fixture = Fixture::new("#![no_std]\nfn f(_: /*@use*/Option<u8>) {}");
    let expected = fixture.open().definition(&fixture.at("use"));
    let library = expected.results[0].location.file.ancestors().nth(3).unwrap();
    let mut options = fixture.options();
    options.cache_folder = Some("cache".into());
    options.env.insert("RUST_SRC_PATH".into(), library.display().to_string());
    let ask = || Session::open(&fixture.root, &options).unwrap().definition(&fixture.at("use"));
    assert_eq!(ask(), expected);

    // The header is spared, so that the damage is met only once the file is in use.
    for entry in fs::read_dir(fixture.root.join("cache/index")).unwrap().flatten() {
        let Ok(mut bytes) = fs::read(entry.path()) else { continue };
        bytes.iter_mut().skip(4096).step_by(7).for_each(|byte| *byte ^= 0x55);
        fs::write(fixture.root.join("damaged"), bytes).unwrap();
        fs::rename(fixture.root.join("damaged"), entry.path()).unwrap();
    }
    assert_eq!(ask(), expected);
}

#[test]
fn a_check_never_passes_on_the_last_good_crate_graph() {
    let fixture = Fixture::new("");
    let mut options = fixture.options();
    options.features.push("extra".to_owned());
    let mut session = Session::open(&fixture.root, &options).unwrap();
    assert!(session.check(&[]).unwrap().passed());

    let manifest = fixture.read("Cargo.toml");
    fixture.write("Cargo.toml", &manifest.replace("extra", "other"));
    session.refresh();
    assert!(session.check(&[]).unwrap().gaps[0].contains("extra"));
    assert!(session.take_notes()[0].contains("extra"));

    fixture.write("Cargo.toml", &(manifest.clone() + "[dependencies]\nadded = { path = \"nowhere\" }"));
    fixture.write("src/lib.rs", "use added::Item;");
    session.refresh();
    let report = session.check(&[]).unwrap();
    assert!(report.diagnostics.is_empty() && report.gaps[0].contains("cargo failed"), "{report:?}");

    fixture.write("Cargo.toml", &manifest);
    session.refresh();
    let report = session.check(&[]).unwrap();
    assert!(report.diagnostics.len() == 1 && report.gaps.is_empty(), "{report:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_refresh_sees_a_change_to_a_file_that_a_macro_has_read() {
    let fixture = Fixture::with_helper(
        "helper::listed!();
//- items.txt
fn listed_first() {}
//- helper/src/lib.rs
#[proc_macro] pub fn listed(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    std::fs::read_to_string(\"items.txt\").unwrap().parse().unwrap()
}",
    );
    let mut session = fixture.open();
    assert_eq!(line_of(&session, "listed_first"), Some(1));
    session.refresh();
    fixture.write("items.txt", "fn second() {}");
    session.refresh();
    assert_eq!((line_of(&session, "listed_first"), line_of(&session, "second")), (None, Some(1)));
}

#[test]
fn the_options_stand_for_the_current_folder_and_the_environment() {
    let fixture = Fixture::new(
        "//- Cargo.toml
[workspace]
members = [\"inner\"]
default-members = [\".\"]
[package]
name = \"outer\"
//- inner/Cargo.toml
[package]
name = \"inner\"
//- inner/src/lib.rs",
    );
    let from_file = Session::open("inner/src/lib.rs".as_ref(), &fixture.options()).unwrap();
    assert!(from_file.has_same_crates(&fixture.open()));
    fixture.write("src/lib.rs", "fn f() {}");
    assert_eq!(from_file.check(&[]).unwrap().bodies, 1);

    let mut options = fixture.options();
    options.cache_folder = None;
    options.env.insert("SAGE_CACHE_DIR".to_owned(), "elsewhere".to_owned());
    assert_eq!(sage_analysis::cache_info(&options).folder, fixture.root.join("elsewhere"));
}

#[test]
fn a_session_keeps_its_work_over_a_thousand_edits() {
    let source = "pub fn length(text: &str) -> usize { text.len() }";
    let (fixture, file) = (Fixture::unseen(source), std::path::Path::new("src/lib.rs"));
    let mut session = fixture.open();
    session.diagnostics(file);
    session.record_stats();
    for count in 0..1100 {
        session.set_overlay(file, Some(format!("// {count}\n{source}")));
        session.refresh();
        assert_eq!(session.definition(&crate::fixture::target("src/lib.rs:2:len")).results.len(), 1);
    }
    assert_eq!(session.take_stats().queries.get("infer"), None);
}

/// How often the body of `kept` is inferred again, while another file is given each of the texts in turn.
fn inferences_of_an_untouched_body(texts: impl Iterator<Item = String>) -> usize {
    let fixture =
        Fixture::new("pub mod edited;\npub fn kept() -> u32 { 1u8./*@call*/count_ones() }\n//- src/edited.rs");
    let (mut session, mut count) = (fixture.open(), 0);
    session.record_stats();
    session.definition(&fixture.at("call"));
    for text in texts {
        session.set_overlay("src/edited.rs".as_ref(), Some(text));
        session.refresh();
        assert_eq!(session.diagnostics("src/edited.rs".as_ref()).results, []);
        session.take_stats();
        assert_eq!(session.definition(&fixture.at("call")).results.len(), 1);
        count += session.take_stats().queries.get("infer").copied().unwrap_or(0);
    }
    count
}

#[test]
fn a_session_starts_afresh_only_after_a_thousand_edits_with_new_names() {
    let statements = (0..1200).map(|edit| format!("/// Edit {edit}.\npub fn same() -> u32 {{ {edit} }}"));
    assert_eq!(inferences_of_an_untouched_body(statements), 0);
    // Each adds one key, but leaves a whole body behind.
    let functions = (0..1500).map(|edit| format!("pub fn new_{edit}() -> u32 {{ let one = [1]; one[0] }}"));
    assert_eq!(inferences_of_an_untouched_body(functions), 1);
}
