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
