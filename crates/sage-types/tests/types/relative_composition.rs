//! Every span of a typed body resolves to the bytes that it should, before and after its item or a sibling moves.

use sage_types::infer;

use crate::support::*;

const SOURCE: &str = "/*top*/
macro_rules! read { ($point:expr) => { $point.x } }
struct Point { x: u8 }
trait Shape { type Unit; }
impl Point {
    /*gap*/
    fn new() -> Point { Point { x: 0 } }
    fn run<T: Shape<Unit = u8>>(self, é: T::Unit) -> bool { let Point { x: _ } = Self::new(); read!(self); self.y }
}";

#[test]
fn targets_and_diagnostics() {
    let mut db = database(SOURCE);
    for (old, new) in [("", ""), ("/*top*/", "// déplacé\nstruct Earlier;"), ("/*gap*/", "const EARLIER: u8 = 0;")] {
        edit(&mut db, old, new);
        let run = def(&db, "run");
        let names: Vec<&str> = infer(&db, run).targets().iter().map(|(span, _)| text(&db, run, *span)).collect();
        assert_eq!(names, ["Unit", "Unit", "x", "new", "y", "x"]);
        assert_eq!(errors(&db), ["E0609 y"]);
    }
}
