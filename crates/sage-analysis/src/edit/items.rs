//! The text of whole items, for the commands that move or delete them, and the files that go with a module.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sage_ir::attribute::Attributes;
use sage_ir::id::DefId;
use sage_ir::item::ItemKind;
use sage_resolve::{
    AbsoluteSpan, Db, DefFlags, DefKind, FileRange, ancestors, crate_cfg, crate_files, def_info, item_of, item_span,
    written,
};

use super::layout::with_comments;
use crate::lines::Lines;
use crate::names::entity::Entity;
use crate::names::path::impl_head;
use crate::traced::Spot;
use crate::uses::finder::Mention;
use crate::uses::subject::Subject;
use crate::written::items::WrittenItem;

/// An item with its attributes, its docs and the comments beside it.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct ItemText {
    pub file: Arc<Path>,
    pub range: Range<u32>,
    /// A token that is the item's own.
    pub anchor: u32,
}

impl ItemText {
    /// Of the item that a mention declares, or of the impl whose header it is in.
    ///
    /// A macro call that has nothing else in it is a part of the item. None if it is written in a macro's rules.
    pub fn of(db: &dyn Db, mention: &Mention) -> Option<ItemText> {
        let (token, edition) = (mention.range, db.graph()[mention.occurrence.body.krate].edition);
        let mut around = WrittenItem::around(db, token.file, edition, token.start);
        let mut item = around.pop().filter(|_| mention.call.is_none())?;
        let is_it = match (item.kind, def_info(db, mention.occurrence.body).kind) {
            (ItemKind::Impl, DefKind::Impl) => true,
            (_, DefKind::Impl) => false,
            (ItemKind::MacroCall, _) => item.inner(None).is_empty(),
            _ => item.anchor() == token.start,
        };
        while let Some(call) = around.pop().filter(|it| it.kind == ItemKind::MacroCall && it.inner(None).len() == 1) {
            item = call;
        }
        let range = with_comments(Lines::of(db, token.file).text, item.range());
        is_it.then(|| ItemText { file: Spot::of(db, token).file, range, anchor: token.start })
    }

    pub fn holds(&self, spot: &Spot) -> bool {
        self.range.contains(&spot.offset) && self.file == spot.file
    }
}

/// Whether the mention is in the header of an impl for the subject.
pub(crate) fn is_impl_for(db: &dyn Db, mention: &Mention, subject: &Subject) -> bool {
    let body = mention.occurrence.body;
    def_info(db, body).kind == DefKind::Impl
        && impl_head(db, body).and_then(|head| head.self_type).is_some_and(|ty| subject.is(db, ty))
}

/// Where somebody wrote the last token of an item. For a module with a file, that is the `;` of its declaration.
pub(crate) fn last_token(db: &dyn Db, def: DefId) -> Option<FileRange> {
    let span = item_span(db, def)?;
    Some(written(db, AbsoluteSpan { start: span.end.saturating_sub(1), ..span })?.range)
}

/// The files of a module and of those below it.
pub(crate) fn module_files(db: &dyn Db, module: DefId) -> impl Iterator<Item = &PathBuf> {
    let files = crate_files(db, module.krate).iter();
    files.filter(move |(_, inner)| ancestors(db, *inner).any(|it| it == module)).map(|(path, _)| path)
}

/// `a/name`, for a module whose name leads to `a/name.rs` or to files in `a/name/`.
pub(crate) fn module_stem(db: &dyn Db, module: DefId) -> Option<PathBuf> {
    let outline = item_of(db, module)?.outline(db);
    if Attributes::of(&outline.attributes, crate_cfg(db, module.krate)).has("path") {
        return None;
    }
    let depth = |inner: DefId| ancestors(db, inner).position(|it| it == module);
    let files = crate_files(db, module.krate).iter().filter_map(|(path, inner)| Some((depth(*inner)?, path)));
    let (depth, file) = files.min_by_key(|(depth, _)| *depth)?;
    let own = if file.ends_with("mod.rs") { file.parent()?.to_owned() } else { file.with_extension("") };
    own.ancestors().nth(depth).filter(|stem| stem.ends_with(outline.name.as_str())).map(Path::to_owned)
}

/// From `old.rs` and `old/` to `new.rs` and `new/`, one move for each file. The error is a path that exists already.
pub(crate) fn moves_of_stem(old: &Path, new: &Path) -> Result<Vec<(PathBuf, PathBuf)>, PathBuf> {
    use sage_workspace::files::{exists, files_below, is_file};
    if let Some(taken) = [new.with_extension("rs"), new.to_owned()].into_iter().find(|path| exists(path)) {
        return Err(taken);
    }
    let own = Some((old.with_extension("rs"), new.with_extension("rs"))).filter(|(file, _)| is_file(file));
    let below =
        files_below(old, usize::MAX).map(|file| (file.clone(), new.join(file.strip_prefix(old).unwrap_or(&file))));
    Ok(own.into_iter().chain(below).collect())
}

/// Whether something outside the code knows the item by its name and its signature.
pub(crate) fn is_linked(db: &dyn Db, entity: Entity) -> bool {
    let Entity::Def(def) = entity else { return false };
    let (info, Some(item)) = (def_info(db, def), item_of(db, def)) else { return false };
    let attributes = Attributes::of(&item.outline(db).attributes, crate_cfg(db, def.krate));
    let is_entry = info.name.as_str() == "main" && info.kind == DefKind::Function;
    is_entry && info.parent.is_some_and(|parent| parent.is_root())
        || info.flags.contains(DefFlags::FOREIGN) && !attributes.has("link_name")
        || attributes.has("no_mangle")
}

/// Whether it has an effect although nothing names it.
pub(crate) fn acts_unnamed(db: &dyn Db, def: DefId) -> bool {
    let attributes = item_of(db, def).map(|item| Attributes::of(item.header(db), crate_cfg(db, def.krate)));
    let names = ["global_allocator", "used", "link_section", "export_name", "panic_handler"];
    attributes.is_some_and(|attributes| names.iter().any(|name| attributes.has(name)))
}
