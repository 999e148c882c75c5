//! The places that may or may not be uses, as answers list them.

use sage_resolve::FileRange;
use serde::Serialize;

use crate::Location;
use crate::context::Context;
use crate::lines::{Lines, shortened};
use crate::location::in_order;
use crate::uses::doubts::{Doubt, Lead};

/// A line of source is cut after this many characters.
const LONGEST_LINE: usize = 160;

/// A place that spells the name and may or may not mean it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Uncertain {
    #[serde(flatten)]
    pub location: Location,
    pub reason: String,
    /// Its line, trimmed.
    pub text: String,
}

pub(crate) fn uncertain_places(context: Context<'_>, doubts: Vec<Doubt>) -> Vec<Uncertain> {
    let open = doubts.into_iter().filter(|doubt| matches!(doubt.lead, Lead::Unknown | Lead::Nowhere | Lead::Subject));
    uncertain_with_lines(context, open.map(|doubt| (doubt.range, doubt.reason)))
}

/// Places, each with a reason, as answers list them.
pub(crate) fn uncertain_with_lines(
    context: Context<'_>,
    places: impl Iterator<Item = (FileRange, String)>,
) -> Vec<Uncertain> {
    let listed =
        |(range, reason)| Uncertain { location: context.location(range), reason, text: line_at(context, range) };
    let mut listed: Vec<Uncertain> = places.map(listed).collect();
    listed.sort_by(|first, second| in_order(&first.location, &second.location));
    listed.dedup_by(|first, second| first.location == second.location);
    listed
}

pub(crate) fn line_at(context: Context<'_>, range: FileRange) -> String {
    let lines = Lines::of(context.db, range.file);
    let line = lines.slice(lines.line(lines.line_and_column(range.start).0).unwrap_or_default()).trim();
    shortened(line, LONGEST_LINE)
}
