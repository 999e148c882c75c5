//! Renaming, its refusals, and its writing.

use sage_analysis::{OnUncertain, Rename, RenameOptions};

use crate::fixture::{Fixture, target};

fn plan(fixture: &Fixture, of: &str, name: &str, uncertain: OnUncertain) -> Result<Rename, String> {
    let mut options = RenameOptions::default();
    options.uncertain = uncertain;
    let mut answer = fixture.open().rename(&target(of), name, &options);
    answer.results.pop().ok_or_else(|| answer.reason.unwrap())
}

/// `$` stands for `old` before the rename and for `new` after it.
#[track_caller]
fn check(of: &str, (old, new): (&str, &str), text: &str) {
    let fixture = Fixture::new(&text.replace('$', old));
    plan(&fixture, of, new, OnUncertain::Refuse).unwrap().write().unwrap();
    assert_eq!(fixture.read("src/lib.rs").trim_end(), text.replace('$', new));
}

#[test]
fn a_traits_member_is_renamed_with_its_impls_and_links() {
    let text = "/// See [`Run::$`], not [`go`](Other).\npub trait Run { fn $(&self); }
pub struct Other;
impl Other { fn go(&self) {} }
impl Run for u8 { fn $(&self) { Other.go() } }
#[cfg(windows)] impl Run for u16 { fn $(&self) {} }
fn all(it: impl Run) { it.$(); 1u8.$(); }";
    check("Run::go", ("go", "start"), text);
}

#[test]
fn twins_under_other_cfgs_are_renamed_with_their_uses() {
    let text = "#[cfg(feature = \"extra\")] fn $() {}
#[cfg(not(feature = \"extra\"))] fn $() {}
#[cfg(feature = \"extra\")] fn user() { $() }
#[cfg(test)] fn tested() { crate::$() }";
    check("twin", ("twin", "pair"), text);
}

#[test]
fn shorthand_is_written_out_and_keywords_are_raw() {
    let text = "struct S { a: u8 }\nfn f(a: u8) { let S { ref a } = S { a }; println!(\"{a}\"); }";
    let fixture = Fixture::new(text);
    plan(&fixture, "S::a", "b", OnUncertain::Refuse).unwrap().write().unwrap();
    assert!(fixture.read("src/lib.rs").contains("let S { b: ref a } = S { b: a };"));
    fixture.write("src/lib.rs", text);
    plan(&fixture, "src/lib.rs:2:27", "type", OnUncertain::Refuse).unwrap().write().unwrap();
    assert!(fixture.read("src/lib.rs").ends_with("let S { a: ref r#type } = S { a }; println!(\"{type}\"); }"));
}

#[test]
fn a_module_takes_its_files_along() {
    let fixture = Fixture::new(
        "mod old;\npub use old::inner::It;\n//- src/old.rs\npub mod inner;\n//- src/old/inner.rs\npub struct It;",
    );
    let rename = plan(&fixture, "old", "new", OnUncertain::Refuse).unwrap();
    assert!(rename.diff().contains("rename from src/old/inner.rs\nrename to src/new/inner.rs\n"));
    rename.write().unwrap();
    assert_eq!(fixture.read("src/lib.rs"), "mod new;\npub use new::inner::It;\n");
    assert_eq!(fixture.read("src/new/inner.rs"), "pub struct It;\n");
    assert!(!fixture.root.join("src/old").exists());
}

#[test]
fn refusals_give_their_reasons() {
    let fixture = Fixture::new(
        "
#[derive(Clone)] pub struct S;
impl S { fn get(&self) {} }
impl S { fn put(&self) {} }
fn helper() {}
fn f(first: u8) -> u8 { let second = 1; helper(); drop(S.clone()); first + second }",
    );
    for (of, name, reason) in [
        ("helper", "two words", "not an identifier"),
        ("helper", "self", "keyword"),
        ("Vec::push", "add", "outside the workspace"),
        ("S::get", "put", "it would cause an error at src/lib.rs:"),
        ("S::get", "clone", "the `clone` at src/lib.rs:5:58 would be captured"),
        ("helper", "second", "would be captured by the local"),
        ("helper", "drop", "would be captured by the function `fixture::drop`"),
        ("src/lib.rs:5:second", "first", "would be captured"),
    ] {
        let refusal = plan(&fixture, of, name, OnUncertain::Refuse).map(drop).unwrap_err();
        assert!(refusal.contains(reason), "{of} to {name}: {refusal}");
    }
}

#[test]
fn uncertain_matches_block_writing_until_they_are_decided() {
    let fixture = Fixture::new("struct S;\nimpl S { fn go(&self) {} }\n#[cfg(any())] fn f(s: S) { s.go() }");
    let edits = |choice| plan(&fixture, "S::go", "run", choice).unwrap().files[0].edits.len();
    assert_eq!((edits(OnUncertain::Skip), edits(OnUncertain::Include)), (1, 2));
    let error = plan(&fixture, "S::go", "run", OnUncertain::Refuse).unwrap().write().unwrap_err();
    assert_eq!(error.to_string(), "1 match is uncertain; no file was changed");
}

#[test]
fn writing_keeps_line_ends_and_is_all_or_nothing() {
    let fixture = Fixture::new("//- src/user.rs");
    let library = "\u{feff}mod user;\r\nfn é() {}\r\nfn last() { é() }";
    fixture.write("src/lib.rs", library);
    fixture.write("src/user.rs", "use crate::é;\n");
    let rename = plan(&fixture, "é", "e", OnUncertain::Refuse).unwrap();
    assert!(rename.diff().contains("+fn last() { e() }\n\\ No newline at end of file\n"));
    fixture.write("src/user.rs", "\nuse crate::é;\n");
    assert!(rename.write().unwrap_err().to_string().contains("changed since it was read"));
    assert_eq!(fixture.read("src/lib.rs"), library);
    plan(&fixture, "é", "e", OnUncertain::Refuse).unwrap().write().unwrap();
    assert_eq!(fixture.read("src/lib.rs"), library.replace('é', "e"));
}

#[test]
fn a_parameter_that_a_macro_binds_again_is_one_variable() {
    let text = "macro_rules! moved { (fn f($p:ident) $body:block) => { fn f($p: u8) { let $p = $p; $body } } }
moved! { fn f(old) { drop(old) } }";
    let fixture = Fixture::new(text);
    plan(&fixture, "src/lib.rs:2:15", "new", OnUncertain::Refuse).unwrap().write().unwrap();
    assert!(fixture.read("src/lib.rs").contains("fn f(new) { drop(new) }"));
}

#[test]
fn a_path_to_a_file_that_moves_with_its_module_follows_it() {
    let text = "mod old;\nconst NAME: &str = \"old/name\";\n//- src/old.rs\nconst Q: &str = include_str!(\"old/q.sql\");\n//- src/old/q.sql";
    let fixture = Fixture::new(text);
    plan(&fixture, "src/lib.rs:1:old", "new", OnUncertain::Refuse).unwrap().write().unwrap();
    assert!(
        fixture.read("src/new.rs").contains("\"new/q.sql\"") && fixture.read("src/lib.rs").contains("\"old/name\"")
    );
}

#[test]
fn a_diff_counts_from_the_folder_that_holds_all_its_files() {
    let fixture = Fixture::new("mod inner;\nfn old() {}\n//- src/inner/mod.rs\nuse crate::old;");
    let mut options = fixture.options();
    options.folder.push("src/inner");
    let session = sage_analysis::Session::open(&fixture.root, &options).unwrap();
    let diff = session.rename(&target("old"), "new", &Default::default()).results[0].diff();
    assert!(diff.contains("\n--- a/lib.rs\n") && diff.contains("\n--- a/inner/mod.rs\n"), "{diff}");
}
