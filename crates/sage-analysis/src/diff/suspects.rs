//! The items whose stored uses differ between the two revisions. No other can mean something else.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use sage_engine::{Purpose, ResultKind};
use sage_ir::graph::Crate;
use sage_ir::id::{DefId, mix};
use sage_resolve::{DefKind, crate_loaders, def_info};
use sage_workspace::is_generated;

use super::comparison::{Anchor, Comparison, Side};
use super::scope::TargetName;
use crate::Session;
use crate::answer::Error;
use crate::context::Context;
use crate::names::file_items::home_of;
use crate::uses::corpus::searched_crates;
use crate::uses::stored::Uses;

/// These two are by the module or the `include!` that loads the file.
const ITEMS: ResultKind<Vec<(DefId, u64)>> = ResultKind::naming_defs("digests of a file's items");
const WHOLE: ResultKind<u64> = ResultKind::new("digest of a file");

#[derive(Default)]
pub(super) struct Suspects {
    /// The written items that they are, or come from.
    pub anchors: FxHashSet<Anchor>,
    /// Those in which either revision has one.
    pub files: FxHashSet<FileName>,
}

/// A file as both revisions know it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum FileName {
    /// In the work tree.
    Path(PathBuf),
    Generated(OsString),
}

/// A file in one crate, by the hash of what loads it.
type Part = (TargetName, u64);

struct Digest {
    loader: DefId,
    file: FileName,
    whole: u64,
}

impl FileName {
    pub fn of(side: &Side, path: &Path) -> FileName {
        if is_generated(path) {
            FileName::Generated(path.file_name().unwrap_or_default().to_owned())
        } else {
            FileName::Path(side.outside(path))
        }
    }
}

impl Suspects {
    /// Leaves out the items whose text has changed, since the diff lists those anyway.
    pub fn of(today: &Session, comparison: &Comparison, targets: &FxHashSet<TargetName>) -> Result<Suspects, Error> {
        // The revision goes first: what is stored is more often of its time than of today's, until today's is stored.
        let sides = [(&comparison.before.session, &comparison.old), (today, &comparison.new)];
        let digests =
            |(session, side): (&Session, &Side)| session.run(|context| file_digests(context, targets, side))?;
        let digests = [digests(sides[0])?, digests(sides[1])?];
        let mut items = Vec::new();
        for (at, (session, _)) in sides.iter().enumerate() {
            let is_equal =
                |part, own: &Digest| digests[1 - at].get(part).is_some_and(|it: &Digest| it.whole == own.whole);
            let differing: Vec<_> = digests[at].iter().filter(|(part, own)| !is_equal(part, own)).collect();
            items.push(session.run(|context| digests_by_item(context, &differing))?);
        }
        let mut suspects = Suspects::default();
        for (at, (session, side)) in sides.iter().enumerate() {
            let digest = |part, def: &DefId| items[1 - at].get(&(part, def.hash)).map(|(_, digest)| *digest);
            let differing = items[at].iter().filter(|((part, _), (def, own))| digest(*part, def) != Some(*own));
            let differing: Vec<_> = differing.map(|((part, _), (def, _))| (*def, &digests[at][*part].file)).collect();
            let anchors = session.run(|context| {
                context.on_all_cores(&differing, |context, (def, _)| anchor_of(context, side, *def))
            })??;
            for (anchor, (_, file)) in anchors.into_iter().zip(differing) {
                anchor.into_iter().for_each(|anchor| suspects.add(comparison, anchor, file));
            }
        }
        Ok(suspects)
    }

    fn add(&mut self, comparison: &Comparison, anchor: Anchor, file: &FileName) {
        if !comparison.has_same_text(&anchor) {
            return;
        }
        if let Anchor::Paired(pair) = anchor {
            let pair = &comparison.pairs[pair.0];
            let entries = [pair.old.map(|old| &comparison.old[old]), pair.new.map(|new| &comparison.new[new])];
            self.files.extend(entries.into_iter().flatten().map(|entry| FileName::Path(entry.file.to_path_buf())));
        }
        self.files.insert(file.clone());
        self.anchors.insert(anchor);
    }
}

/// The test variant of a crate comes before the plain one.
pub(super) fn crates_named<'db>(context: Context<'db>, targets: &FxHashSet<TargetName>) -> Vec<&'db Crate> {
    let mut crates: Vec<&Crate> =
        searched_crates(context.workspace).into_iter().map(|id| &context.db.graph()[id]).collect();
    crates.retain(|krate| targets.contains(&TargetName::of(krate)));
    crates.sort_by_key(|krate| !krate.is_test);
    crates
}

/// Where the item was written. None for one that has no meaning to change.
pub(super) fn anchor_of(context: Context<'_>, side: &Side, def: DefId) -> Option<Anchor> {
    let kind = def_info(context.db, def).kind;
    let is_silent = matches!(kind, DefKind::Use | DefKind::ExternCrate | DefKind::Module | DefKind::Variant(_));
    let home = (!is_silent).then(|| home_of(context.db, def))??;
    Some(side.anchor(home.file.path(context.db), home.start))
}

fn file_digests(
    context: Context<'_>,
    targets: &FxHashSet<TargetName>,
    side: &Side,
) -> Result<FxHashMap<Part, Digest>, Error> {
    let crates = crates_named(context, targets);
    context.with_results_of(Purpose::Uses, crates.iter().map(|krate| krate.id), |results| {
        let files: Vec<_> = crates.iter().flat_map(|krate| crate_loaders(context.db, krate.id)).collect();
        let digest = |context: Context<'_>, &(path, loader): &&(PathBuf, DefId)| {
            let uses = Uses { db: context.database, results };
            // A sum, since the order of items means nothing.
            let sum =
                || item_digests(uses, *loader).iter().map(|(def, it)| mix(def.hash, *it)).fold(0, u64::wrapping_add);
            let whole = results.get(uses.db, WHOLE, *loader, sum);
            let part = (TargetName::of(&context.db.graph()[loader.krate]), loader.hash);
            (part, Digest { loader: *loader, file: FileName::of(side, path), whole })
        };
        Ok(context.on_all_cores(&files, digest)?.into_iter().collect())
    })
}

/// By the hashes of their ids.
fn digests_by_item<'p>(
    context: Context<'_>,
    files: &[(&'p Part, &Digest)],
) -> FxHashMap<(&'p Part, u64), (DefId, u64)> {
    context.with_results(Purpose::Uses, |results| {
        let uses = Uses { db: context.database, results };
        let of_file = |&(part, file): &(&'p Part, &Digest)| {
            item_digests(uses, file.loader).into_iter().map(move |item| ((part, item.0.hash), item))
        };
        files.iter().flat_map(of_file).collect()
    })
}

fn item_digests(uses: Uses<'_>, loader: DefId) -> Vec<(DefId, u64)> {
    let digests = || uses.of_file(loader).into_iter().map(|(def, uses)| (def, uses.digest)).collect();
    uses.results.get(uses.db, ITEMS, loader, digests)
}
