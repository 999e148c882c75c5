//! Every finished write is known at the next question.

use std::fs;

use sage_workspace::Watcher;

use crate::fixture::Fixture;

#[test]
fn every_kind_of_change_is_seen_at_once() {
    for make in [Watcher::new, Watcher::polling] {
        let fixture = Fixture::new("//- src/a/b.rs\nold\n//- src/c.rs");
        let path = |relative: &str| fixture.path("main").join(relative);
        let mut watcher = make();
        watcher.watch(["src/a/b.rs", "src/c.rs", "src/new/d.rs"].map(path));
        let mut assert_seen = |file: &str, change: &dyn Fn()| {
            watcher.changed();
            change();
            assert!(watcher.changed().contains(&path(file)), "{file}");
        };
        assert_seen("src/a/b.rs", &|| fixture.write("main", "//- src/a/b.rs\nnew"));
        assert_seen("src/new/d.rs", &|| fixture.write("main", "//- src/new/d.rs"));
        assert_seen("src/new/d.rs", &|| fixture.write("main", "//- src/new/d.rs\nagain"));
        assert_seen("src/c.rs", &|| fs::remove_file(path("src/c.rs")).unwrap());
        assert_seen("src/a/b.rs", &|| fs::rename(path("src"), path("moved")).unwrap());
        assert_seen("src/a/b.rs", &|| fixture.write("main", "//- src/a/b.rs\nelse"));
        assert_seen("src/a/b.rs", &|| fixture.write("main", "//- src/a/b.rs\nmore"));
        assert_seen("src/a/b.rs", &|| fs::rename(path("moved/a/b.rs"), path("src/a/b.rs")).unwrap());
    }
}

#[test]
fn a_write_between_reading_and_watching_is_not_lost() {
    let fixture = Fixture::new("//- a.rs\nread");
    let mut watcher = Watcher::new();
    fixture.write("main", "//- a.rs\nthen");
    watcher.watch([fixture.path("main/a.rs")]);
    assert_eq!(watcher.changed(), [fixture.path("main/a.rs")]);
}

#[cfg(target_os = "linux")]
#[test]
fn only_what_changed_is_reported() {
    let fixture = Fixture::new("//- a.rs\n//- b.rs");
    let mut watcher = Watcher::new();
    watcher.watch([fixture.path("main/a.rs"), fixture.path("main/b.rs")]);
    watcher.changed();
    fixture.write("main", "//- b.rs\nnew\n//- unwatched.rs");
    assert_eq!(watcher.changed(), [fixture.path("main/b.rs")]);
    assert!(watcher.changed().is_empty());
}

#[cfg(unix)]
#[test]
fn a_file_is_seen_to_change_through_links() {
    let fixture = Fixture::new("//- real/a.rs");
    std::os::unix::fs::symlink("real", fixture.path("main/folder")).unwrap();
    std::os::unix::fs::symlink("real/a.rs", fixture.path("main/file.rs")).unwrap();
    let links = [fixture.path("main/file.rs"), fixture.path("main/folder/a.rs")];
    let mut watcher = Watcher::new();
    watcher.watch(&links);
    watcher.changed();
    fixture.write("main", "//- real/a.rs\nnew");
    assert_eq!(watcher.changed(), links);
}
