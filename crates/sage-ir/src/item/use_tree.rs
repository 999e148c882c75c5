//! A `use` as the tree that is written, and what to take out of it so that some of its leaves go.

use sage_syntax::{Delimiter, Token, TokenKind, stringify, sym};

use super::{ItemKind, scan};
use crate::span::RelativeSpan;
use crate::tokens::{inside, path_len, span_of, split_commas, visible};

/// As deep as leaves are read.
const DEPTH_LIMIT: u32 = 64;

pub struct UseTree {
    /// With its attributes.
    item: RelativeSpan,
    /// Between `use` and `;`.
    tokens: Vec<Token>,
}

/// The unused parts, each with its text, and then the stretches to delete.
type Unused = (Vec<(RelativeSpan, String)>, Vec<RelativeSpan>);

struct Walk<'a> {
    /// For each leaf that has not been visited yet, whether it is unused.
    leaves: std::slice::Iter<'a, bool>,
    counts_empty_braces: bool,
    found: Unused,
}

impl UseTree {
    /// None unless the item is a `use`.
    pub fn of(header: &[Token]) -> Option<UseTree> {
        let item = scan(header).next().filter(|item| item.kind == ItemKind::Use)?;
        let mut tokens = visible(header.get(item.keyword + 1..)?).into_owned();
        tokens.pop_if(|last| last.is_punct(b';'));
        Some(UseTree { item: span_of(header), tokens })
    }

    pub fn has_empty_braces(&self) -> bool {
        self.tokens.windows(2).any(|pair| pair[0].kind == TokenKind::Open(Delimiter::Brace) && pair[0].tree_len() == 2)
    }

    /// `is_unused` has an entry for each leaf.
    pub fn unused(&self, is_unused: &[bool], counts_empty_braces: bool) -> Unused {
        let mut walk = Walk { leaves: is_unused.iter(), counts_empty_braces, found: Unused::default() };
        if !walk.keeps(&self.tokens, 0) {
            walk.found.1 = vec![self.item];
        }
        walk.found.1.sort();
        walk.found
    }
}

impl Walk<'_> {
    /// Whether anything of the tree stays. If nothing does, it is for the caller to delete it.
    fn keeps(&mut self, tree: &[Token], depth: u32) -> bool {
        let braces = &tree[path_len(tree)..];
        let is_list = braces.first().is_some_and(|open| open.kind == TokenKind::Open(Delimiter::Brace));
        let branches: Vec<&[Token]> = split_commas(inside(braces)).filter(|_| is_list && depth < DEPTH_LIMIT).collect();
        if branches.is_empty() {
            let is_unused = if is_list { self.counts_empty_braces } else { self.leaves.next() == Some(&true) };
            if is_unused {
                self.found.0.push((span_of(tree), stringify(tree)));
            }
            return !is_unused;
        }
        let kept: Vec<usize> = (0..branches.len()).filter(|index| self.keeps(branches[*index], depth + 1)).collect();
        let (Some(&first), Some(&last)) = (kept.first(), kept.last()) else { return false };
        let span = |index: usize| span_of(branches[index]);
        // One branch needs no braces, unless it is `self`.
        let unwraps = kept.len() == 1 && branches.len() > 1 && !branches[first][0].is_word(sym::SELF);
        let whole = if unwraps { span_of(braces) } else { (span(0).start..span(branches.len() - 1).end).into() };
        let between = kept.windows(2).map(|pair| span(pair[0]).end..span(pair[1] - 1).end);
        let stretches = [whole.start..span(first).start, span(last).end..whole.end].into_iter().chain(between);
        self.found.1.extend(stretches.filter(|stretch| !stretch.is_empty()).map(RelativeSpan::from));
        true
    }
}
