//! The values of `line!()` and `column!()`, for the constants and the messages that need them.

use sage_ir::code::MacroCallId;
use sage_ir::diagnostic::Coordinate;
use sage_ir::id::{CallKey, DefId};
use sage_ir::span::{AbsoluteSpan, ParseSource};
use sage_syntax::line_and_column_after;

use super::node_span;
use super::written::{Copied, call_span, origin};
use crate::body::expanded;
use crate::macros::macro_of;
use crate::{Db, Resolved, fact};

/// Whether the call is one of `line!` or `column!`, whose output is only a stand-in.
pub fn is_coordinate(db: &dyn Db, resolved: &Resolved, call: MacroCallId) -> bool {
    coordinate_of(db, resolved, call).is_some()
}

/// The real value of such a call in the code of `def`. Whatever asks for it depends on where that code stands.
pub fn coordinate_value(db: &dyn Db, def: DefId, resolved: &Resolved, call: MacroCallId) -> Option<u32> {
    *value_of_call(db, def, resolved.code[call].key, coordinate_of(db, resolved, call)?)
}

/// The value of a call at this span: the place of the outermost macro call whose definition it comes from.
pub fn coordinate_at<'db>(db: &'db dyn Db, mut span: AbsoluteSpan<'db>, coordinate: Coordinate) -> Option<u32> {
    while let Some(expansion) = span.source.expansion() {
        // An included expression keeps no places.
        if macro_of(db, expansion.callee(db).def).builtin() == "include" {
            return None;
        }
        span = match origin(db, expansion, span) {
            Some(Copied { from, in_definition: false }) => from,
            _ => call_span(db, expansion)?,
        };
    }
    let ParseSource::File(file) = span.source else { return None };
    let (line, column) = line_and_column_after(file.text(db).as_ref().ok()?.get(..span.start as usize)?);
    Some(match coordinate {
        Coordinate::Line => line,
        Coordinate::Column => column,
    })
}

fn coordinate_of(db: &dyn Db, resolved: &Resolved, call: MacroCallId) -> Option<Coordinate> {
    macro_of(db, resolved.path(resolved.code[call].path).segments.last()?.def()?).coordinate()
}

// Does not apply to offset_reuse: a constant whose value is needed, and holds a `line!()` or a `column!()`.
fact! {
    about("the place of a `line!()` or `column!()` in {}", owner);
    /// In front of the placement, so that a move which keeps the value runs nothing else.
    fn value_of_call(db, owner: DefId, key: CallKey, coordinate: Coordinate) -> Option<u32> {
        let (_, call) = expanded(db, owner).code.macro_calls.iter().find(|(_, call)| call.key == key)?;
        coordinate_at(db, node_span(db, owner, call.span)?, coordinate)
    }
}
