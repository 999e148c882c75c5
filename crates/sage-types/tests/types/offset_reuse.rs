//! Which bodies an edit makes Sage infer again.

use sage_resolve::{Database, def_info};
use sage_types::{TypedBody, infer};

use crate::support::*;

const SOURCE: &str = "/*top*/
macro_rules! wrap { ($($item:item)*) => { $($item)* } }
struct Point { x: u8 }
struct Other { y: u8 }
trait Area { fn area(&self) -> u8; }
impl Area for Point { fn area(&self) -> u8 { self.x } }
impl Point { /*member*/ fn method(&self) -> u8 { helper(self.area()) } }
const LENGTH: usize = 2;
fn helper(x: u8) -> u8 { x }
fn buffer() { let _ = [0u8; LENGTH]; }
fn wrong(other: Other) -> bool { other.y }
wrap! { fn sibling() {} /*call*/ fn generated(point: Point) -> u8 { point.method() } }
";

fn typed(db: &Database) -> Vec<(String, TypedBody)> {
    items(db).into_iter().map(|def| (def_info(db, def).name.to_string(), infer(db, def).clone())).collect()
}

/// The names of the items that were inferred again, and how many semantic queries ran in all.
fn after(old: &str, new: &str) -> (Vec<String>, usize) {
    let mut db = database(SOURCE);
    let before = items(&db);
    typed(&db);
    edit(&mut db, old, new);
    db.record_executions();
    let (mut inferred, mut semantic) = (Vec::new(), 0);
    for def in items(&db) {
        infer(&db, def);
        let executions = db.take_executions();
        semantic += executions.iter().filter(|execution| execution.is_semantic()).count();
        if before.contains(&def) && executions.iter().any(|execution| execution.query == "infer") {
            inferred.push(def_info(&db, def).name.to_string());
        }
    }
    assert_eq!(typed(&db), typed(&database(&SOURCE.replacen(old, new, 1))), "a fresh database agrees");
    inferred.sort();
    (inferred, semantic)
}

#[test]
fn moving_code_runs_no_semantic_query() {
    for gap in ["/*top*/", "/*member*/", "/*call*/"] {
        assert_eq!(after(gap, "\n// some\n// lines\n"), (Vec::new(), 0), "at {gap}");
    }
}

#[test]
fn an_edit_in_a_body_infers_that_body_alone() {
    assert_eq!(after("{ x }", "{ x + 1 }").0, ["helper"]);
    assert_eq!(after("{ self.x }", "{ 0 }").0, ["area"]);
}

#[test]
fn an_edit_in_a_signature_infers_the_bodies_that_read_it() {
    assert_eq!(after("helper(x: u8)", "helper(x: u16)").0, ["helper", "method"]);
    assert_eq!(after("y: u8", "y: bool").0, ["Other", "wrong"]);
}

#[test]
fn a_const_reaches_the_types_that_use_it_only_through_its_value() {
    assert_eq!(after("= 2", "= 1 + 1").0, ["LENGTH"]);
    assert_eq!(after("= 2", "= 3").0, ["LENGTH", "buffer"]);
}

#[test]
fn unrelated_imports_members_and_impls_infer_nothing() {
    let nothing: [&str; 0] = [];
    assert_eq!(after("/*top*/", "use core::Cell as X;").0, nothing);
    assert_eq!(after("/*top*/", "impl Area for Other { fn area(&self) -> u8 { 0 } }").0, nothing);
    assert_eq!(after("/*member*/", "fn unused() {}").0, nothing);
}
