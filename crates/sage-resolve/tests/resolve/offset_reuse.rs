//! Text put in or taken out before an item moves its positions, leaves its meaning equal, and runs no semantic query.

use sage_resolve::*;

use crate::support::*;

const SOURCE: &str = "/*top*/
macro_rules! wrap { ($($item:item)*) => { $($item)* } }
#[derive(Clone)] pub struct Point { x: u8 }
fn plain(point: Point) -> u8 { let Point { x } = point; helper(x) }
fn helper(x: u8) -> u8 { x }
impl Point { fn first() {} /*member*/ fn method(&self) -> u8 { helper(self.x) } }
wrap! { fn sibling() { 1 } /*call*/ fn generated() -> u8 { helper(2) } }
";

/// Where the name was written, and what the item means.
fn observe(db: &Database, name: &str) -> (u32, Resolved) {
    let def = def(db, name);
    (written(db, name_span(db, def).unwrap()).unwrap().range.start, resolved_body(db, def).clone())
}

fn check_move(gap: &str, name: &str) {
    const PADDING: &str = "\n// some\n// lines\n";
    let mut db = database(SOURCE);
    resolve_everything(&db);
    let (position, meaning) = observe(&db, name);
    let padded = format!("{gap}{PADDING}");
    for (old, new, shift) in [(gap, &*padded, PADDING.len() as u32), (&*padded, gap, 0)] {
        edit(&mut db, old, new);
        let executed = semantic_queries(&db, resolve_everything);
        let (new_position, new_meaning) = observe(&db, name);
        assert_eq!(new_position, position + shift, "the position moves");
        assert_eq!(new_meaning, meaning, "the meaning stays");
        assert_eq!(executed, [""; 0], "nothing downstream runs");
    }
}

#[test]
fn a_plain_item() {
    check_move("/*top*/", "plain");
}

#[test]
fn an_associated_item() {
    check_move("/*member*/", "method");
}

#[test]
fn an_item_from_a_macro() {
    check_move("/*top*/", "generated");
    check_move("/*call*/", "generated");
}

#[test]
fn an_item_from_a_derive() {
    check_move("/*top*/", "clone");
}

fn bodies_after(old: &str, new: &str) -> usize {
    let mut db = database(SOURCE);
    resolve_everything(&db);
    edit(&mut db, old, new);
    semantic_queries(&db, resolve_everything).iter().filter(|query| *query == "resolve_body").count()
}

#[test]
fn an_edit_in_a_body_runs_that_body_alone() {
    let mut db = database(SOURCE);
    resolve_everything(&db);
    for (old, new) in [("{ x }\n", "{ x + 1 }\n"), ("fn first() {}", "fn first() { 1; }"), ("{ 1 }", "{ 1 + 1 }")] {
        edit(&mut db, old, new);
        assert_eq!(semantic_queries(&db, resolve_everything), ["resolve_body"], "after `{new}`");
    }
}

#[test]
fn an_import_runs_only_the_bodies_whose_names_it_changes() {
    assert_eq!(bodies_after("/*top*/", "use core::option::Option as Unused;"), 0);
    assert_eq!(bodies_after("fn helper(x: u8) -> u8 { x }", "use Option::Some as helper;"), 3);
}

#[test]
fn reordering_items_runs_no_body() {
    let (plain, helper) = (SOURCE.lines().nth(3).unwrap(), SOURCE.lines().nth(4).unwrap());
    assert_eq!(bodies_after(&format!("{plain}\n{helper}"), &format!("{helper}\n{plain}")), 0);
}
