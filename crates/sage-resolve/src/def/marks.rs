//! The attributes with a text that the lints of other items ask for. Flags tell which definitions have one.

use sage_index::IndexWriter;
use sage_ir::attribute::{Attributes, Meta};
use sage_ir::id::DefId;
use sage_ir::item::Detail;
use sage_ir::tokens::split_commas;
use sage_syntax::{Symbol, Token};
use serde::{Deserialize, Serialize};

use crate::facts::indexed;
use crate::index::{DEPRECATIONS, DIAGNOSTIC_NAMES, FEATURES};
use crate::items::loaded_file;
use crate::{Db, DefFlags, DefInfo, DefKind, IndexPart, crate_cfg, def_info, fact, holder_of, item_of};

/// What a `#[deprecated]` says.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deprecation {
    pub since: Option<Symbol>,
    pub note: Option<Symbol>,
    /// What to write in place of the name. Only std gives one.
    pub suggestion: Option<Symbol>,
}

impl Deprecation {
    /// Of the attributes that start the slice.
    pub fn among(db: &dyn Db, owner: DefId, attributes: &[Token]) -> Option<Deprecation> {
        let meta = Attributes::of(attributes, crate_cfg(db, owner.krate)).get("deprecated")?;
        let entry = |name: &str| {
            text_of(split_commas(meta.arguments()).map(Meta::of).find(|entry| entry.name().as_str() == name)?)
        };
        let note = entry("note").or_else(|| text_of(meta));
        Some(Deprecation { since: entry("since"), note, suggestion: entry("suggestion") })
    }
}

/// The deprecation that covers a definition, with the definition that has the attribute: itself, or one around it.
pub fn deprecation(db: &dyn Db, def: DefId) -> Option<(DefId, Deprecation)> {
    let info = def_info(db, def);
    // Most definitions share their parent's answer, so that few facts are stored.
    if info.flags.intersects(DefFlags::DEPRECATED | DefFlags::FOREIGN) || info.kind == DefKind::Module {
        *deprecation_inside(db, def)
    } else {
        *deprecation_inside(db, info.parent?)
    }
}

fact! {
    about("the deprecation of {}", def);
    fn deprecation_inside(db, def) -> Option<(DefId, Deprecation)> {
        let outer = |def: &DefId| match def_info(db, *def) {
            info if info.flags.contains(DefFlags::FOREIGN) => holder_of(db, *def).map(|(block, _)| block),
            info => info.parent,
        };
        std::iter::successors(Some(def), outer).find_map(|def| Some((def, own_deprecation(db, def)?)))
    }
}

fn own_deprecation(db: &dyn Db, def: DefId) -> Option<Deprecation> {
    let info = def_info(db, def);
    if info.flags.contains(DefFlags::DEPRECATED) {
        return indexed(db, DEPRECATIONS, def).or_else(|| Deprecation::among(db, def, attributes_of(db, def)));
    }
    // The attributes at the top of a module's file are not among its flags.
    match info.kind {
        DefKind::Module if db.index(def.krate, IndexPart::Names).is_some() => indexed(db, DEPRECATIONS, def),
        DefKind::Module => *file_deprecation(db, def),
        _ => None,
    }
}

fact! {
    about("the deprecation in the file of {}", module);
    fn file_deprecation(db, module) -> Option<Deprecation> {
        loaded_file(db, module).and_then(|file| Deprecation::among(db, module, file.attributes(db)))
    }
}

/// The name by which lints know an item of std, such as `mem_drop`. Empty if it has none.
pub fn diagnostic_name(db: &dyn Db, def: DefId) -> &'static str {
    let is_named = def_info(db, def).flags.contains(DefFlags::DIAGNOSTIC_ITEM);
    if is_named { diagnostic_item(db, def).map_or("", Symbol::as_str) } else { "" }
}

fact! {
    about("the diagnostic name of {}", def);
    fn diagnostic_item(db, def) -> Option<Symbol> {
        indexed(db, DIAGNOSTIC_NAMES, def).unwrap_or_else(|| attribute_text(db, def, "rustc_diagnostic_item"))
    }
}

fact! {
    about("the `must_use` note of {}", def);
    /// It is read from the source, so it is only for the words of a finding.
    pub fn must_use_note(db, def) -> Option<Symbol> {
        attribute_text(db, def, "must_use")
    }
}

fact! {
    about("the feature of {}", def);
    /// The one that its `#[unstable]` names. It may be read from the source, so ask only if the flag is set.
    pub fn unstable_feature(db, def) -> Option<Symbol> {
        indexed(db, FEATURES, def).unwrap_or_else(|| written_feature(db, def))
    }
}

fn written_feature(db: &dyn Db, def: DefId) -> Option<Symbol> {
    let mark = |tokens| Attributes::of(tokens, crate_cfg(db, def.krate)).get("unstable");
    let meta = mark(attributes_of(db, def)).or_else(|| mark(loaded_file(db, def)?.attributes(db)))?;
    text_of(split_commas(meta.arguments()).map(Meta::of).find(|entry| entry.name().as_str() == "feature")?)
}

pub(crate) fn write_marks(db: &dyn Db, def: DefId, info: &DefInfo, writer: &mut IndexWriter) {
    if (info.flags.contains(DefFlags::DEPRECATED) || info.kind == DefKind::Module)
        && let Some(deprecation) = own_deprecation(db, def)
    {
        writer.put(DEPRECATIONS, def.hash, &deprecation);
    }
    // The macros of std use such items, so most checks ask. Processor intrinsics are thousands, and none asks for them.
    if info.flags & (DefFlags::UNSTABLE | DefFlags::TARGET_FEATURE) == DefFlags::UNSTABLE {
        writer.put(FEATURES, def.hash, &written_feature(db, def));
    }
    if info.flags.contains(DefFlags::DIAGNOSTIC_ITEM) {
        writer.put(DIAGNOSTIC_NAMES, def.hash, diagnostic_item(db, def));
    }
}

fn attribute_text(db: &dyn Db, def: DefId, name: &str) -> Option<Symbol> {
    text_of(Attributes::of(attributes_of(db, def), crate_cfg(db, def.krate)).get(name)?)
}

fn text_of(meta: Meta<'_>) -> Option<Symbol> {
    Some(Symbol::new(&meta.string()?))
}

fn attributes_of(db: &dyn Db, def: DefId) -> &[Token] {
    let outline = |def| item_of(db, def).map(|item| item.outline(db));
    let DefInfo { kind: DefKind::Variant(_), parent: Some(owner), .. } = *def_info(db, def) else {
        return outline(def).map_or(&[], |outline| &outline.attributes);
    };
    let Some(Detail::Enum(variants)) = outline(owner).map(|outline| &outline.detail) else { return &[] };
    variants.iter().find(|variant| owner.child(variant.key) == def).map_or(&[], |variant| &variant.attributes)
}
