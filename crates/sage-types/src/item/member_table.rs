//! The functions and consts of many impls or traits, by name. No body reads one: a query for one name stands in front.

use sage_ir::id::DefId;
use sage_resolve::{Db, members};
use sage_syntax::Symbol;

use super::{Named, is_value};

/// The prelude's traits have a few hundred members, which are quicker to scan than to sort.
const SCAN_LIMIT: usize = 1024;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct MemberTable {
    owners: Box<[DefId]>,
    /// Sorted by name if there are more than [`SCAN_LIMIT`].
    rows: Box<[Row]>,
    /// Whether all the members of each owner are known.
    pub is_complete: bool,
}

#[derive(Debug, PartialEq, Eq)]
struct Row {
    name: Symbol,
    /// The position of its impl or trait among the owners, and its own among the members of that.
    owner: u32,
    member: u32,
}

impl MemberTable {
    pub fn new(db: &dyn Db, owners: Box<[DefId]>) -> MemberTable {
        let (mut rows, mut is_complete) = (Vec::new(), true);
        for (&def, owner) in owners.iter().zip(0..) {
            let members = members(db, def);
            is_complete &= members.complete;
            let values = members.list.iter().zip(0..).filter(|(member, _)| is_value(member));
            rows.extend(values.map(|(value, member)| Row { name: value.name, owner, member }));
        }
        if rows.len() > SCAN_LIMIT {
            rows.sort_by_cached_key(|row| row.name.as_str());
        }
        MemberTable { owners, rows: rows.into(), is_complete }
    }

    /// Each with the position of its owner, and in that order.
    pub fn named(&self, db: &dyn Db, name: Symbol) -> impl Iterator<Item = (usize, Named)> {
        let mut rows = &self.rows[..];
        if rows.len() > SCAN_LIMIT {
            rows = &rows[rows.partition_point(|row| row.name < name)..];
            rows = &rows[..rows.partition_point(|row| row.name == name)];
        }
        rows.iter().filter(move |row| row.name == name).map(move |row| {
            let owner = self.owners[row.owner as usize];
            (row.owner as usize, Named::new(owner, &members(db, owner).list[row.member as usize]))
        })
    }
}
