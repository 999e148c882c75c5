//! Every node written in a file, with the owner that its span counts from.

#![expect(clippy::disallowed_methods, reason = "it lists positions, and no query calls it")]

use sage_syntax::{Edition, Entry, Symbol, SyntaxKind, Token, parse};

use crate::Db;
use crate::attribute::{each_attribute, split_attributes};
use crate::item::{Item, ItemKind, Scanned, scan};
use crate::lower::{is_item, parseable_header};
use crate::source::SourceFile;
use crate::span::RelativeSpan;
use crate::tokens::{inside, span_of};

/// Items nested deeper than this are listed without their contents.
const DEPTH_LIMIT: u32 = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// The index of the item that `relative` counts from. A source-root item has neither.
    pub owner: Option<usize>,
    pub kind: String,
    pub name: Option<Symbol>,
    pub relative: Option<RelativeSpan>,
    pub absolute: (u32, u32),
}

/// Owners come before what they own. No macro is expanded and no cfg applied.
pub fn file_nodes(db: &dyn Db, file: SourceFile, edition: Edition) -> Vec<Node> {
    let mut nodes = Nodes(Vec::new());
    for item in file.parsed(db, edition).items(db) {
        nodes.stored_item(db, *item, None, 0);
    }
    nodes.0
}

struct Nodes(Vec<Node>);

impl Nodes {
    fn push(&mut self, owner: Option<usize>, kind: String, name: Option<Symbol>, span: RelativeSpan) -> usize {
        let base = owner.map_or(0, |owner| self.0[owner].absolute.0);
        let (relative, name) = (owner.map(|_| span), name.filter(|name| !name.as_str().is_empty()));
        self.0.push(Node { owner, kind, name, relative, absolute: (base + span.start, base + span.end) });
        self.0.len() - 1
    }

    fn stored_item<'db>(&mut self, db: &'db dyn Db, item: Item<'db>, owner: Option<usize>, depth: u32) {
        let outline = item.outline(db);
        let index = self.push(owner, outline.kind.keyword().to_owned(), Some(outline.name), item.span_in_holder(db));
        self.contents(outline.kind, item.header(db), item.body(db), index, depth);
        if outline.kind.has_members() && depth < DEPTH_LIMIT {
            item.members(db).iter().for_each(|member| self.stored_item(db, *member, Some(index), depth + 1));
        }
    }

    /// An item in a block, or a member of one, whose tokens still count from its owner.
    fn nested_item(&mut self, scanned: &Scanned<'_>, owner: usize, depth: u32) {
        let span = span_of(scanned.tokens);
        let index = self.push(Some(owner), scanned.kind.keyword().to_owned(), Some(scanned.name()), span);
        let mut tokens = scanned.tokens.to_vec();
        tokens.iter_mut().for_each(|token| token.start -= span.start);
        let (header, body) = tokens.split_at(scanned.body);
        if depth < DEPTH_LIMIT {
            self.contents(scanned.kind, header, body, index, depth);
            let members = if scanned.kind.has_members() { split_attributes(inside(body), true).1 } else { &[] };
            scan(members).for_each(|member| self.nested_item(&member, index, depth + 1));
        }
    }

    fn contents(&mut self, kind: ItemKind, header: &[Token], body: &[Token], owner: usize, depth: u32) {
        for doc in each_attribute(header).filter(|attribute| attribute.len() == 1) {
            self.push(Some(owner), "doc".to_owned(), None, span_of(doc));
        }
        let tokens = if kind.has_members() && !body.is_empty() {
            parseable_header(kind, header)
        } else {
            [header, body].concat()
        };
        let tree = parse(&tokens, Entry::Items);
        let mut pending: Vec<_> = tree.root().children().flat_map(|item| item.children()).collect();
        pending.reverse();
        while let Some(node) = pending.pop() {
            if is_item(node.kind()) {
                scan(node.tokens()).for_each(|scanned| self.nested_item(&scanned, owner, depth + 1));
                continue;
            }
            let name = node.child(SyntaxKind::NAME).and_then(|name| name.tokens().first()?.ident());
            self.push(Some(owner), format!("{:?}", node.kind()).to_lowercase(), name, node.range().into());
            let siblings = pending.len();
            pending.extend(node.children());
            pending[siblings..].reverse();
        }
    }
}
