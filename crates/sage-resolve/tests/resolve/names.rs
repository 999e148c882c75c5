//! The rules of name resolution. `/*=x*/` must lead to `/*x*/`, `/*=!*/` certainly nowhere, and `/*=?*/` be unknown.

use sage_ir::Db as _;
use sage_resolve::testing::crate_id;
use sage_resolve::*;

use crate::support::*;

/// Checks with every crate live, and again with every crate served from its index.
fn check(files: &str) {
    let fixture = fixture(files);
    let crates: Vec<&str> =
        fixture.files.keys().filter_map(|path| path.to_str()?.strip_suffix("/lib.rs")?.strip_prefix('/')).collect();
    let mut checked = 0;
    for db in [fixture.database(), fixture.indexed(&crates)] {
        for (path, text) in &fixture.files {
            for (at, _) in text.match_indices("/*=") {
                let (label, rest) = text[at + 3..].split_once("*/").unwrap();
                let found = label_of_target(&db, db.file(path), (text.len() - rest.len()) as u32);
                assert_eq!(found, label, "at `{}`", rest.lines().next().unwrap());
                checked += 1;
            }
        }
    }
    assert!(checked > 0);
}

fn label_of_target(db: &Database, file: SourceFile, offset: u32) -> String {
    let meanings = locate(db, crate_id("main"), file, offset).into_iter().find_map(|at| {
        let resolved = resolved_body(db, at.def);
        let is_here = |name: &sage_ir::code::Name| name.span.expansion == at.expansion && name.span.range.contains(at.offset);
        let in_path = resolved.code.paths.iter().find_map(|(id, path)| resolved.path(id).segments.get(path.segments.iter().position(|segment| is_here(&segment.name))?));
        let in_pattern = || resolved.bindings.iter().find(|(id, _)| matches!(&resolved.code[**id].kind, sage_ir::code::PatKind::Ident { name, .. } if is_here(name)));
        Some((at.def, *in_path.or_else(|| Some(in_pattern()?.1))?))
    });
    let span = match meanings.expect("no name here") {
        (_, Meaning::Missing) => return "!".to_owned(),
        (_, Meaning::Unknown(_)) => return "?".to_owned(),
        (_, Meaning::Primitive(primitive)) => return primitive.name().to_owned(),
        (_, Meaning::Def(def) | Meaning::SelfType(def)) => name_span(db, def),
        (owner, Meaning::Local(local)) => node_span(db, owner, resolved_body(db, owner).code[local].span),
        (_, Meaning::Generic(GenericId { owner, index })) => {
            node_span(db, owner, resolved_body(db, owner).code.generics.parameters[index as usize].name.span)
        }
    };
    let range = written(db, span.unwrap()).unwrap().range;
    let before = &range.file.text(db).as_ref().unwrap()[..range.start as usize];
    before.strip_suffix("*/").and_then(|before| before.rsplit("/*").next()).unwrap_or("unmarked").to_owned()
}

#[test]
fn globs_may_form_cycles_and_are_shadowed_by_namespace() {
    check(
        "mod a { pub use crate::b::*; pub struct /*ty*/Both {} pub fn /*own*/own() {} }
         mod b { pub use crate::a::*; pub fn /*value*/Both() {} pub fn own() {} fn hidden() {} }
         use a::*;
         fn user(_: /*=ty*/Both) { /*=value*/Both(); /*=own*/own(); /*=!*/hidden(); }",
    );
}

#[test]
fn a_glob_may_need_another_glob() {
    check("use deep::*; use outer::*; mod outer { pub mod deep { pub fn /*f*/f() {} } } fn user() { /*=f*/f() }");
}

#[test]
fn a_broken_import_hides_the_prelude_and_is_not_reported_twice() {
    check("use /*=!*/nowhere::Some; fn user() { /*=?*/Some(1); /*=!*/other(); }");
}

#[test]
fn a_failed_macro_makes_a_miss_unknown() {
    check("mod a { missing!(); } fn /*f*/f() { a::/*=?*/x(); } fn g() { missing!(); /*=?*/y; /*=f*/f(); }");
}

#[test]
fn macro_rules_are_hygienic_for_locals() {
    check(
        "macro_rules! shadow { ($e:expr) => {{ let x = 0; $e }} }
         fn user(/*outer*/x: u8) {
             shadow!(/*=outer*/x);
             macro_rules! read { () => { x } }
             let /*later*/x = read!();
             /*=later*/x
         }",
    );
    let db = database("fn user(x: u8) { macro_rules! read { () => { x } } let x = 1; read!() }");
    let body = resolved_body(&db, def(&db, "user"));
    let (read, _) = body.code.paths.iter().find(|(_, path)| path.span.expansion.is_some()).unwrap();
    let (parameter, _) = body.code.pats.iter().next().unwrap();
    assert_eq!(body.path(read).segments[..], [Meaning::Local(parameter)]);
}

#[test]
fn macros_by_path_may_wait_for_one_another() {
    check(
        "//- /dep/lib.rs
         #[macro_export] macro_rules! pass { ($($t:tt)*) => { $($t)* } }
         //- /main/lib.rs
         late::/*=make*/make!(/*made*/made);
         dep::pass! { mod late { macro_rules! /*make*/make { ($n:ident) => { fn $n() {} } } pub(crate) use make; } }
         dep::pass! { macro_rules! /*textual*/textual { () => {} } }
         fn user() { /*=made*/made(); /*=textual*/textual!(); }",
    );
}

#[test]
fn a_macro_exported_from_a_body_is_at_the_root() {
    check("fn hide() { #[macro_export] macro_rules! /*m*/m { () => {} } } mod a { fn user() { crate::/*=m*/m!(); } }");
}

#[test]
fn a_macro_item_sees_its_own_module() {
    let db = database("mod own { fn private() {} pub macro call() { private() } } fn user() { own::call!() }");
    let body = resolved_body(&db, def(&db, "user"));
    let (path, _) = body.code.paths.iter().next_back().unwrap();
    assert_eq!(body.path(path).segments[..], [Meaning::Def(def(&db, "private"))]);
}

#[test]
fn module_files_follow_path_attributes_and_includes() {
    check(
        "mod flat; #[path = \"other/place.rs\"] mod moved; include!(concat!(\"gen/\", \"list.rs\"));
         fn user() { flat::child::/*=a*/f(); moved::child::/*=b*/f(); listed::/*=c*/f(); }
         //- /main/flat.rs\npub mod child;
         //- /main/flat/child.rs\npub fn /*a*/f() {}
         //- /main/other/place.rs\npub mod child;
         //- /main/other/child.rs\npub fn /*b*/f() {}
         //- /main/gen/list.rs\nmod listed;
         //- /main/gen/listed.rs\npub fn /*c*/f() {}",
    );
}

#[test]
fn cfgs_choose_among_items_and_statements() {
    check(
        "#[cfg(any())] fn f() {} #[cfg_attr(all(), cfg(not(any())))] fn /*f*/f() {} #[test] fn only_in_tests() {}
         cfg_select! { any() => { fn g() {} } _ => { fn /*g*/g() {} } }
         fn user(/*x*/x: u8) { #[cfg(any())] let x = 1; /*=x*/x; /*=f*/f(); /*=g*/g(); /*=!*/only_in_tests(); }",
    );
}

#[test]
fn block_items_cover_their_block_but_not_the_generics_around_it() {
    check(
        "fn f() {} struct /*outer*/T;
         fn user</*generic*/T>(_: /*=generic*/T) { { /*=inner*/f(); } fn /*inner*/f() { let _: /*=outer*/T; /*=inner*/f() } }",
    );
}

#[test]
fn a_lone_name_in_a_pattern_is_a_constant_if_there_is_one() {
    check(
        "const /*c*/LIMIT: u8 = 1; fn other() {} fn user() { match 1 { /*=c*/LIMIT => {} /*new*/other => { /*=new*/other; } } }",
    );
}

#[test]
fn a_module_does_not_hide_the_primitive_of_its_name() {
    check("use std::u8; fn user(_: /*=u8*/u8) { /*=u8*/u8::from(1); }");
}

#[test]
fn a_format_string_captures_names() {
    let fixture = fixture("fn user(/*w*/width: u8) { format_args!(\"\\u{e9}{0:width$}\", 1); }");
    let db = fixture.database();
    assert_eq!(label_of_target(&db, db.file(MAIN.as_ref()), main_text(&db).find("width$").unwrap() as u32), "w");
}

#[test]
fn a_missing_brace_costs_one_item() {
    check(
        "impl S {\n    fn open() {\n        if x {\n    }\n    fn next() { /*=f*/f() }\n}\nfn /*f*/f() {}\nconst A: u8 = 1\nfn g() { /*=f*/f() }",
    );
}
