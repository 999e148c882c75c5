//! `sage expand`.

use std::io;

use sage_analysis::Expansion;

use super::output::{NAME, Output, PLACE};

pub fn print(out: &mut Output, expansion: &Expansion) -> io::Result<()> {
    out.styled(PLACE, &expansion.call.call)?.plain(": ")?.styled(NAME, &expansion.call)?.end()?;
    out.line(&expansion.text)
}
