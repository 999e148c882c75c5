//! The leaves of a `use` tree.

use sage_syntax::{Delimiter, Edition, Token, TokenKind, sym};
use smallvec::SmallVec;

use super::outline::ImportOutline;
use crate::tokens::{Anchor, SimplePath, inside, path_len, split_commas};

/// Leaves nested deeper than this, or after twice as many segments, are dropped: no path up and down modules is longer.
const DEPTH_LIMIT: usize = 64;

#[derive(Clone)]
pub struct ImportLeaf<'t> {
    pub anchor: Anchor,
    pub edition: Edition,
    pub segments: SmallVec<[&'t Token; 4]>,
    pub alias: Option<&'t Token>,
    pub is_glob: bool,
    /// The leaf alone.
    pub tokens: &'t [Token],
}

impl ImportLeaf<'_> {
    pub(super) fn outline(&self) -> ImportOutline {
        let segments = self.segments.iter().map(|segment| segment.symbol()).collect();
        let path = SimplePath { anchor: self.anchor, segments, edition: self.edition };
        ImportOutline { path, alias: self.alias.map(Token::symbol), is_glob: self.is_glob }
    }
}

/// `tokens` are a `use` or an `extern crate` from its first keyword on, without invisible groups.
pub fn import_leaves(tokens: &[Token]) -> Vec<ImportLeaf<'_>> {
    read_tree(tokens).leaves
}

/// The paths before each `{}` of a `use`, which import nothing and must still resolve. Takes what [`import_leaves`] does.
pub fn empty_import_lists(tokens: &[Token]) -> Vec<ImportLeaf<'_>> {
    read_tree(tokens).empty_lists
}

#[derive(Default)]
struct ImportTree<'t> {
    leaves: Vec<ImportLeaf<'t>>,
    empty_lists: Vec<ImportLeaf<'t>>,
}

fn read_tree(tokens: &[Token]) -> ImportTree<'_> {
    let mut found = ImportTree::default();
    let Some(keyword) = tokens.first() else { return found };
    let tree = tokens.get(if keyword.is_word(sym::EXTERN) { 2 } else { 1 }..).unwrap_or_default();
    let (anchor, edition) = (Anchor::Plain, keyword.edition);
    let root = ImportLeaf { anchor, edition, segments: SmallVec::new(), alias: None, is_glob: false, tokens };
    walk(tree, root, 0, &mut found);
    found
}

fn walk<'t>(tree: &'t [Token], mut leaf: ImportLeaf<'t>, depth: usize, found: &mut ImportTree<'t>) {
    let (path, rest) = tree.split_at(path_len(tree));
    if let Some(first) = path.first().filter(|_| leaf.segments.is_empty() && leaf.anchor == Anchor::Plain) {
        (leaf.anchor, leaf.edition) = (Anchor::of(path), first.edition);
    }
    leaf.segments.extend(path.iter().filter(|token| token.ident().is_some()));
    let mut length = path.len();
    match rest {
        [open, close, ..]
            if open.kind == TokenKind::Open(Delimiter::Brace) && matches!(close.kind, TokenKind::Close(_)) =>
        {
            return found.empty_lists.push(ImportLeaf { tokens: &tree[..length + 2], ..leaf });
        }
        [open, ..] if open.kind == TokenKind::Open(Delimiter::Brace) => {
            let branches =
                split_commas(inside(rest)).filter(|_| depth < DEPTH_LIMIT && leaf.segments.len() <= 2 * DEPTH_LIMIT);
            return branches.for_each(|branch| walk(branch, leaf.clone(), depth + 1, found));
        }
        [star, ..] if star.is_punct(b'*') => (leaf.is_glob, length) = (true, length + 1),
        [keyword, alias, ..] if keyword.is_word(sym::AS) && alias.ident().is_some() => {
            (leaf.alias, length) = (Some(alias), length + 2);
        }
        _ => {}
    }
    if length > 0 {
        found.leaves.push(ImportLeaf { tokens: &tree[..length], ..leaf });
    }
}
