//! What the links in a file's docs lead to.

use sage_ir::id::{CrateId, DefId};
use sage_resolve::{DefKind, SourceFile, def_info, enclosing_scope, locate};
use sage_syntax::Symbol;

use crate::context::Context;
use crate::docs::DocBlock;
use crate::docs::doc_blocks;
use crate::docs::markdown::{Link, Word, links};
use crate::names::entity::Entity;
use crate::names::scoped::resolve_from;
use crate::traced::Spot;

/// The docs of one item, with their links.
pub(crate) struct LinkedDocs {
    pub block: DocBlock,
    pub links: Vec<Link>,
    file: SourceFile,
}

/// Where a link's path starts from.
#[derive(Copy, Clone)]
pub(crate) struct LinkScope {
    pub scope: DefId,
    item: DefId,
}

impl LinkedDocs {
    pub fn in_file(context: Context<'_>, file: SourceFile) -> Vec<LinkedDocs> {
        let linked = |block: DocBlock| LinkedDocs { links: links(block.markdown.as_str()), block, file };
        let with_brackets = doc_blocks(context, file).into_iter().filter(|it| it.markdown.as_str().contains('['));
        with_brackets.map(linked).collect()
    }

    /// The likeliest first. None if the crate does not hold the file.
    pub fn scopes(&self, context: Context<'_>, krate: CrateId) -> Vec<LinkScope> {
        let (db, mut scopes) = (context.db, Vec::new());
        // In a macro's input, the item is the one that the macro makes of it.
        for item in locate(db, krate, self.file, self.block.start).into_iter().rev().map(|place| place.def) {
            let is_module = def_info(db, item).kind == DefKind::Module;
            if !(is_module && self.block.is_inner) {
                scopes.push(LinkScope { scope: enclosing_scope(db, item), item });
            }
            if is_module {
                scopes.push(LinkScope { scope: item, item });
            }
        }
        scopes
    }

    /// Where a word is written, with its length.
    pub fn place(&self, word: &Word) -> Option<(Spot, u32)> {
        Some((self.block.markdown.origin(word.range.start)?, word.range.end - word.range.start))
    }
}

/// In every namespace.
pub(crate) fn follow(context: Context<'_>, scopes: &[LinkScope], path: &[Word]) -> Vec<Entity> {
    let names: Vec<Symbol> = path.iter().map(|word| word.name).collect();
    let mut meanings = scopes.iter().map(|it| resolve_from(context, it.scope, it.item, &names));
    meanings.find(|found| !found.is_empty()).unwrap_or_default()
}

/// What the word of a link that stands at a byte leads to.
pub(crate) fn linked_at(context: Context<'_>, krate: CrateId, file: SourceFile, offset: u32) -> Vec<Entity> {
    for docs in LinkedDocs::in_file(context, file) {
        let is_here = |word: &Word| {
            docs.place(word).is_some_and(|(spot, length)| {
                *spot.file == *file.path(context.db) && (spot.offset..spot.offset + length).contains(&offset)
            })
        };
        for link in &docs.links {
            let is_label = link.labels.iter().flatten().any(is_here);
            let own = link.path.iter().position(is_here).map(|index| &link.path[..=index]);
            if let Some(path) = own.or(is_label.then_some(&link.path)) {
                return follow(context, &docs.scopes(context, krate), path);
            }
        }
    }
    Vec::new()
}
