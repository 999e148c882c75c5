//! From a byte of a file to the item that holds it, and on into every expansion that it is copied to.

use sage_ir::code::MacroCallId;
use sage_ir::id::{CrateId, DefId};
use sage_ir::item::{Item, Placement};
use sage_ir::source::SourceFile;
use sage_syntax::{Origin, Token};

use crate::body::expanded;
use crate::def::DefKind;
use crate::facts::entry;
use crate::items::{container_items, item_expansion};
use crate::macros::{Generated, expand_macro};
use crate::map::Container;
use crate::structure::{defs_of, loaders};
use crate::{Db, def_info, module_of};

/// A token that macros copy more often than this is followed to its first copies only.
const COPY_LIMIT: usize = 4096;
/// Likewise once so many tokens have been searched for copies.
const SEARCH_LIMIT: usize = 50_000_000;

/// A place in [`crate::resolved_body`]: it is in a node whose span has this `expansion` and contains `offset`.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Located {
    pub def: DefId,
    pub expansion: Option<MacroCallId>,
    pub offset: u32,
}

/// Every place that the byte takes in the crate: as written, then each copy in macro output.
///
/// Empty if the crate does not hold the file. Between items it is the module, at no offset of its code.
pub fn locate(db: &dyn Db, krate: CrateId, file: SourceFile, offset: u32) -> Vec<Located> {
    let mut locator = Locator { db, found: Vec::new(), tokens_left: SEARCH_LIMIT };
    for loader in loaders(db, krate, file) {
        if !locator.in_list(Container::File(loader), offset) {
            locator.found.push(Located { def: module_of(db, loader), expansion: None, offset: u32::MAX });
        }
    }
    locator.found
}

struct Locator<'db> {
    db: &'db dyn Db,
    found: Vec<Located>,
    tokens_left: usize,
}

impl<'db> Locator<'db> {
    fn is_spent(&self) -> bool {
        self.found.len() >= COPY_LIMIT || self.tokens_left == 0
    }

    /// Whether an item of the list holds the offset.
    fn in_list(&mut self, container: Container, offset: u32) -> bool {
        let items = container_items(self.db, container);
        let index = items.partition_point(|item| item.span_in_holder(self.db).end <= offset);
        let Some(item) = items.get(index).filter(|item| item.span_in_holder(self.db).contains(offset)) else {
            return false;
        };
        let def = defs_of(self.db, container, &items[index..=index])[0];
        self.in_item(def, *item, offset - item.span_in_holder(self.db).start);
        true
    }

    fn in_item(&mut self, def: DefId, item: Item<'db>, offset: u32) {
        let db = self.db;
        let is_open = !matches!(def_info(db, def).kind, DefKind::Inactive | DefKind::MacroCall);
        if is_open && item.outline(db).kind.has_members() && self.in_list(Container::Inside(def), offset) {
            return;
        }
        self.in_code(def, None, offset);
        for output in &entry(db, def).extras().outputs {
            let Some(Ok(generated)) = item_expansion(db, def, output.key).map(|expansion| expand_macro(db, expansion))
            else {
                continue;
            };
            let tokens = item.tokens(db);
            self.tokens_left = self.tokens_left.saturating_sub(tokens.len() + generated.tokens.len());
            for copy in copies(&tokens, generated, offset) {
                if self.is_spent() {
                    return;
                }
                self.in_list(Container::Output(def, output.key), copy);
            }
        }
    }

    fn in_code(&mut self, def: DefId, expansion: Option<MacroCallId>, offset: u32) {
        let db = self.db;
        if self.is_spent() {
            return;
        }
        let code = expanded(db, def);
        let source = expansion.filter(|_| !code.items.is_empty()).and_then(|call| super::call_output(db, def, call));
        let holds = |item: &&Item<'db>| match item.placement(db) {
            Placement::Root(span) => Some(span.source) == source && (span.start..span.end).contains(&offset),
            Placement::Nested { span, .. } => expansion.is_none() && span.contains(offset),
        };
        if let Some(item) = code.items.iter().find(holds) {
            return self.in_item(def.child(item.key(db)), *item, offset - item.span_in_holder(db).start);
        }
        self.found.push(Located { def, expansion, offset });
        for trace in &code.calls {
            let call = code.code[trace.id].span;
            if let Some(generated) =
                trace.output.as_ref().filter(|_| call.expansion == expansion && call.range.contains(offset))
            {
                self.tokens_left = self.tokens_left.saturating_sub(generated.tokens.len());
                copies(&trace.input, generated, offset).for_each(|copy| self.in_code(def, Some(trace.id), copy));
            }
        }
    }
}

/// Where the byte at `offset` of the input stands in the output.
fn copies<'a>(input: &[Token], generated: &'a Generated, offset: u32) -> impl Iterator<Item = u32> + use<'a> {
    let index = input.partition_point(|token| token.end() <= offset);
    let written = input.get(index).copied().filter(|token| token.start <= offset);
    let origin = Origin::Input(index as u32).encode();
    let with_origin = generated.origins.iter().zip(generated.tokens.iter()).filter(move |(from, _)| **from == origin);
    // A proc macro gives one token's span to many tokens of its own making.
    with_origin.filter_map(move |(_, copy)| {
        let written = written.filter(|written| written.symbol() == copy.symbol() && written.width() == copy.width())?;
        Some(copy.start + offset - written.start)
    })
}
