//! The questions that only an editor asks.

pub(crate) mod completion;
pub(crate) mod files;
pub(crate) mod folds;
pub(crate) mod highlights;
pub(crate) mod hints;
pub(crate) mod navigation;
pub(crate) mod positions;
mod selection;
pub(crate) mod signature;
mod stretch;

use sage_ir::source::SourceFile;

use crate::Target;
use crate::answer::{Miss, Outcome};
use crate::context::Context;
use crate::target::as_position;
use crate::target::{Form, Spot, offsets_of};

/// The file and the byte before which the cursor stands.
fn cursor_at(context: Context<'_>, target: &Target) -> Outcome<(SourceFile, u32)> {
    let Form::InFile(path, spot @ Spot::Position { .. }) = &as_position(context, target).form else {
        return Err(Miss::unknown(format!("`{target}` is not a position: give FILE:LINE:COLUMN")));
    };
    let file = context.file(path)?;
    Ok((file, offsets_of(context, file, spot)?[0]))
}
