//! A crate means the same from its index as from its source.

use std::sync::Arc;

use sage_index::{IndexFile, IndexWriter};
use sage_ir::Db as _;
use sage_ir::graph::Crate;
use sage_resolve::testing::crate_id;
use sage_resolve::{Database, IndexPart, IndexProvider};
use sage_types::infer;

use crate::support::*;

const SOURCE: &str = "
//- /library/lib.rs
pub trait Source: Sized { type Item; fn first(self) -> Self::Item; }
pub trait Sorted: Source {}
pub struct Stack<T, const N: usize = 2> { pub top: [T; N] }
pub type Bytes = Stack<u8>;
pub enum Choice<T> { Only(T) }
impl<T> Source for Stack<T> { type Item = T; fn first(self) -> T { loop {} } }
impl<T> Stack<T> { pub const EMPTY: bool = true; pub fn sorted(self) -> impl Sorted<Item = T> { loop {} } }
//- /main/lib.rs
use library::*;
fn run(bytes: Bytes) { let all = (bytes.top, bytes.first(), bytes.sorted().first(), Bytes::EMPTY, Choice::Only('a')); }
";

struct Types(Arc<IndexFile>);

impl IndexProvider for Types {
    fn index(&self, krate: &Crate, part: IndexPart) -> Option<Arc<IndexFile>> {
        (krate.id == crate_id("library") && part == IndexPart::Types).then(|| Arc::clone(&self.0))
    }
}

#[test]
fn an_indexed_crate_gives_equal_bodies_and_is_not_lowered() {
    let (live, mut writer) = (database(SOURCE), IndexWriter::default());
    sage_types::write_index(&live, crate_id("library"), &mut writer);
    let types = Types(Arc::new(IndexFile::from_bytes(writer.finish()).unwrap()));
    let indexed = Database::new(Arc::new(live.graph().clone()), Arc::new(fixture(SOURCE)), Arc::new(types));
    indexed.record_executions();
    assert_eq!(type_of(&indexed, "all"), "([u8; 2], u8, u8, bool, Choice<char>)");
    let signatures = indexed.take_executions().into_iter().filter(|it| it.query == "resolve_signature").count();
    assert_eq!(infer(&indexed, def(&indexed, "run")), infer(&live, def(&live, "run")));
    let without = database(SOURCE);
    without.record_executions();
    type_of(&without, "all");
    let all = without.take_executions().into_iter().filter(|it| it.query == "resolve_signature").count();
    assert!(signatures + 10 < all, "{signatures} signatures with the index, {all} without");
}
