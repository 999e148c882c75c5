//! From an address back to its byte; or, where its item has changed, moved or been renamed, to what became of it.

use std::collections::BTreeSet;

use sage_resolve::{FileRange, SourceFile};
use sage_workspace::files::rust_files;

use super::{Address, Holder, TextHash, file_holder, innermost_holder};
use crate::answer::{Miss, Outcome, distinct_by};
use crate::context::Context;
use crate::lines::find_word;
use crate::written::files::{file_module, files_along};
use crate::written::items::WrittenItem;

const MOST_OFFERS: usize = 5;

/// Items nested deeper than this are not searched.
const DEPTH_LIMIT: usize = 256;

/// Several only for items that nothing but their order tells apart.
// Implements addresses: accepts only an item of the same path and the same text.
pub(crate) fn find_address<'db>(context: Context<'db>, address: &Address) -> Outcome<Vec<(Holder<'db>, u32)>> {
    let files = files_along(context, &address.segments);
    let mut namesakes = Vec::new();
    for (file, taken) in &files {
        let (wanted, own) =
            (&address.segments[*taken..], file_module(context, *file).map_or(0, |it| it.segments.len()));
        namesakes
            .extend(address_holders(context, *file).into_iter().filter(|holder| holder.segments[own..] == *wanted));
    }
    let namesakes = distinct_by(namesakes, |holder| (holder.file, holder.range.clone(), holder.item.is_some()));
    // If no owner has the mark, its header has been edited, and that is an edit outside the item.
    let has_mark = namesakes.iter().any(|holder| holder.mark == address.mark);
    let meant: Vec<_> = namesakes.into_iter().filter(|holder| !has_mark || holder.mark == address.mark).collect();
    let equal = meant.iter().filter(|holder| TextHash::of(holder.text) == address.hash);
    let placed = |holder: &Holder<'db>| {
        let outside = || Miss::unknown(format!("the item has no character at offset {}", address.offset));
        Ok((holder.clone(), holder.byte_at(address.offset).ok_or_else(outside)?))
    };
    match equal.map(placed).collect::<Outcome<Vec<_>>>()? {
        found if found.is_empty() => Err(explain_stale(context, address, &meant, files.iter().map(|(file, _)| *file))),
        found => Ok(found),
    }
}

fn address_holders<'db>(context: Context<'db>, file: SourceFile) -> Vec<Holder<'db>> {
    let Some(module) = file_module(context, file) else { return Vec::new() };
    let mut found = vec![file_holder(context, file, &module, false), file_holder(context, file, &module, true)];
    let roots = WrittenItem::all_in(context.db, file, context.db.graph()[module.krate].edition);
    let (mut pending, mut around): (Vec<_>, _) = (roots.into_iter().rev().map(|it| (0, it)).collect(), Vec::new());
    while let Some((depth, item)) = pending.pop() {
        around.truncate(depth);
        around.push(item);
        found.push(innermost_holder(context, file, &module, &around));
        pending.extend(item.inner(None).into_iter().rev().map(|it| (depth + 1, it)).filter(|_| depth < DEPTH_LIMIT));
    }
    found
}

// Implements addresses: says that an item changed, and offers one that moved or was renamed.
fn explain_stale<'db>(
    context: Context<'db>,
    address: &Address,
    namesakes: &[Holder<'db>],
    near: impl Iterator<Item = SourceFile>,
) -> Miss {
    let (path, name) = (address.segments.join("::"), &address.segments[address.segments.len() - 1]);
    let offer = |reason: &str, offers: Vec<(&Holder<'db>, u32)>| {
        let (first, byte) = *offers.first()?;
        let place = context.location(FileRange { file: first.file, start: byte, end: byte });
        let offers = offers.iter().take(MOST_OFFERS).map(|(holder, byte)| holder.address_of(*byte).to_string());
        Some(Miss::unknown(format!("`{path}` {reason} {place}")).with_candidates(offers.collect()))
    };
    // The `mod name;` and its file have one path, and the empty holder of a file never changes.
    let changed = at_their_names(namesakes.iter().filter(|holder| !holder.range.is_empty()));
    let changed = || offer("has changed since this address was made; it is now at", changed.clone());
    if let Some(miss) = changed().filter(|_| namesakes.len() == 1) {
        return miss;
    }
    let editable: BTreeSet<_> = context.crates().filter(|it| it.is_editable()).map(|it| &it.folder).collect();
    let packages = editable.into_iter().filter(|folder| sage_workspace::files::has_manifest(folder));
    let files = near.chain(packages.flat_map(|folder| rust_files(folder)).map(|path| context.db.file(&path)));
    let all: Vec<_> =
        distinct_by(files.collect(), |file| *file).into_iter().flat_map(|it| address_holders(context, it)).collect();
    let items = || all.iter().filter(|holder| holder.item.is_some());
    let alike = || items().filter(|holder| holder.segments.last() == Some(name));
    let unchanged = alike().filter(|holder| TextHash::of(holder.text) == address.hash);
    let moved = unchanged.filter_map(|holder| Some((holder, holder.byte_at(address.offset)?))).collect();
    let renamed = items().filter_map(|holder| Some((holder, holder.byte_if_renamed(address, name)?)));
    let shared = |holder: &&Holder<'db>| {
        holder.segments.iter().rev().zip(address.segments.iter().rev()).take_while(|(ours, its)| ours == its).count()
    };
    let nearest = alike().map(|holder| shared(&holder)).max();
    let likely = alike().filter(|holder| Some(shared(holder)) == nearest);
    offer("has moved; the same text is now at", moved)
        .or_else(changed)
        .or_else(|| offer("has been renamed; it is now at", renamed.collect()))
        .or_else(|| offer("is gone; an item of that name, with other text, is at", at_their_names(likely)))
        .unwrap_or_else(|| Miss::unknown(format!("`{path}` is gone, and no item has its name or its text")))
}

fn at_their_names<'a, 'db>(holders: impl Iterator<Item = &'a Holder<'db>>) -> Vec<(&'a Holder<'db>, u32)> {
    holders.map(|holder| (holder, holder.item.map_or(holder.range.start, |item| item.anchor()))).collect()
}

impl Holder<'_> {
    /// Where the address points, if this is its item under another name: at its declaration, or wherever it is spelled.
    fn byte_if_renamed(&self, address: &Address, old: &str) -> Option<u32> {
        let item = self.item?;
        let (new, declared) = (item.name()?.symbol().as_str(), item.anchor() - self.range.start);
        [vec![declared], find_word(self.text, new).collect()].into_iter().find_map(|places| {
            let mut text = self.text.to_owned();
            for at in places.iter().rev().map(|at| *at as usize) {
                text.get(at..at + new.len()).filter(|word| *word == new)?;
                text.replace_range(at..at + new.len(), old);
            }
            if TextHash::of(&text) != address.hash {
                return None;
            }
            let then = Holder { text: &text, ..self.clone() }.byte_at(address.offset)?;
            Some(places.iter().fold(then, |byte, at| {
                if self.range.start + at + old.len() as u32 <= byte {
                    byte + new.len() as u32 - old.len() as u32
                } else {
                    byte
                }
            }))
        })
    }
}
