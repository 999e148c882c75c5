//! Items as written: found by scanning tokens, and parsed only when somebody asks what is inside.

mod escaping;
mod imports;
mod interface;
mod outline;
mod scan;
mod use_tree;

pub use escaping::calls_any;
pub use imports::{ImportLeaf, empty_import_lists, import_leaves};
pub use interface::interface_of_file;
pub(crate) use outline::significant_attributes;
pub use outline::{Detail, ImportOutline, ItemKind, Outline, Qualifiers, VariantOutline, read_visibility, variant_key};
use sage_syntax::Token;
use salsa::plumbing::AsId;
pub use scan::{Scanned, flatten_items, scan};
pub use use_tree::UseTree;

use crate::Db;
use crate::attribute::split_attributes;
use crate::id::{Counter, ItemKey};
use crate::reads::Tag;
use crate::span::{AbsoluteSpan, ParseSource, RelativeSpan};
use crate::tokens::{inside, span_of};

/// An item of any kind, or text that should have been one.
///
/// Its fields change independently. Moving it changes its placement alone, which no semantic query reads.
// Implements offset_reuse: the placement is a tracked field of its own.
// Does not apply to offset_reuse: a comment inside an item, which moves its tokens, so that the item is analysed again.
#[salsa::tracked(debug)]
pub struct Item<'db> {
    #[returns(copy)]
    pub key: ItemKey,
    #[tracked]
    #[returns(copy)]
    position: Placement<'db>,
    /// What its module needs to know of it. Has no spans.
    #[tracked]
    pub outline: Outline,
    /// From its first attribute up to its body, counted from its own start.
    #[tracked]
    #[returns(deref)]
    pub header: Box<[Token]>,
    /// The rest: a function's block, a constant's `= value;`, the braces around members, a macro's token tree.
    #[tracked]
    #[returns(deref)]
    pub body: Box<[Token]>,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum Placement<'db> {
    Root(AbsoluteSpan<'db>),
    Nested { owner: Item<'db>, span: RelativeSpan },
}

impl<'db> Item<'db> {
    /// Whoever asks for a place in a file depends on all of that file's text.
    pub fn placement(self, db: &'db dyn Db) -> Placement<'db> {
        let placement = self.position(db);
        if let Placement::Root(AbsoluteSpan { source: ParseSource::File(file), .. }) = placement {
            file.note_read(db, Tag::TEXT);
        }
        placement
    }

    /// Composes one level for each owner.
    // Implements relative_composition: as many steps as the item has owners.
    #[expect(clippy::disallowed_methods, reason = "the ban covers its callers")]
    pub fn absolute_span(self, db: &'db dyn Db) -> AbsoluteSpan<'db> {
        match self.placement(db) {
            Placement::Root(span) => span,
            Placement::Nested { owner, span } => owner.absolute_span(db).resolve(span),
        }
    }

    /// Its place in the coordinates of what holds it: a source or an owner.
    #[expect(clippy::disallowed_methods, reason = "the ban covers its callers")]
    pub fn span_in_holder(self, db: &'db dyn Db) -> RelativeSpan {
        match self.placement(db) {
            Placement::Root(span) => RelativeSpan { start: span.start, end: span.end },
            Placement::Nested { span, .. } => span,
        }
    }

    pub fn tokens(self, db: &'db dyn Db) -> Vec<Token> {
        [self.header(db), self.body(db)].concat()
    }

    /// The items in the braces of a module, impl, trait or extern block.
    pub fn members(self, db: &'db dyn Db) -> &'db [Item<'db>] {
        item_members(db, self)
    }

    /// The `macro_rules!` in its code that have a `#[macro_export]`, found without lowering it.
    pub fn exported_macros(self, db: &'db dyn Db) -> &'db [Item<'db>] {
        exported_macros(db, self)
    }

    /// `place` is given the item's span in the coordinates that its tokens had.
    // Implements offset_reuse: an item's tokens count from its own start, so they stay equal when it moves.
    pub fn from_scanned(
        db: &'db dyn Db,
        scanned: &Scanned<'_>,
        key: ItemKey,
        place: impl FnOnce(RelativeSpan) -> Placement<'db>,
    ) -> Item<'db> {
        let span = span_of(scanned.tokens);
        let rebased = |tokens: &[Token]| -> Box<[Token]> {
            let mut tokens: Box<[Token]> = tokens.into();
            tokens.iter_mut().for_each(|token| token.start -= span.start);
            tokens
        };
        Item::new(db, key, place(span), Outline::of(scanned), rebased(scanned.header()), rebased(scanned.body()))
    }
}

/// The items of a whole source.
pub fn root_items<'db>(db: &'db dyn Db, source: ParseSource<'db>, tokens: &[Token]) -> Vec<Item<'db>> {
    split(db, tokens, |span| Placement::Root(source.start().resolve(span)))
}

#[salsa::tracked(returns(deref))]
fn item_members<'db>(db: &'db dyn Db, owner: Item<'db>) -> Vec<Item<'db>> {
    db.note_execution("item_members", owner.as_id());
    split(db, split_attributes(inside(owner.body(db)), true).1, |span| Placement::Nested { owner, span })
}

#[salsa::tracked(returns(deref))]
fn exported_macros<'db>(db: &'db dyn Db, owner: Item<'db>) -> Vec<Item<'db>> {
    db.note_execution("exported_macros", owner.as_id());
    let tokens: Vec<Token> =
        escaping::exported_macros(&owner.tokens(db)).flat_map(|found| found.tokens).copied().collect();
    split(db, &tokens, |span| Placement::Nested { owner, span })
}

fn split<'db>(db: &'db dyn Db, tokens: &[Token], place: impl Fn(RelativeSpan) -> Placement<'db>) -> Vec<Item<'db>> {
    let mut counter = Counter::default();
    let item =
        |scanned: Scanned<'_>| Item::from_scanned(db, &scanned, ItemKey(counter.distinct(scanned.hash())), &place);
    scan(&flatten_items(tokens)).map(item).collect()
}
