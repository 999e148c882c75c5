//! The pieces of syntax around a cursor, by which an editor widens a selection.

use std::ops::Range;

use sage_syntax::{Edition, Entry, TokenKind, parse};

use super::cursor_at;
use crate::answer::{Answer, Outcome};
use crate::context::Context;
use crate::lexed::Lexed;
use crate::lines::{Lines, word_at};
use crate::written::items::WrittenItem;
use crate::{Session, Target};

impl Session {
    /// The bytes of the word at a position, and of each piece of syntax around it. Each holds the one before.
    pub fn selections(&self, target: &Target) -> Answer<Range<u32>> {
        self.answer(|context| selections(context, target))
    }
}

fn selections(context: Context<'_>, target: &Target) -> Outcome<Vec<Range<u32>>> {
    let (file, offset) = cursor_at(context, target)?;
    let (text, lexed) = (Lines::of(context.db, file).text, Lexed::of(context.db, file));
    // The cursor may stand just after a word.
    let before = text.floor_char_boundary((offset as usize).saturating_sub(1)) as u32;
    let word = word_at(text, offset).or_else(|| word_at(text, before));
    let offset = word.as_ref().map_or(offset, |word| word.start);
    let mut found = Vec::from_iter(word);
    if let Some(index) = lexed.token_at(offset) {
        let token = lexed.tokens[index];
        if !matches!(token.kind, TokenKind::Open(_) | TokenKind::Close(_)) {
            found.push(token.start..token.end());
        }
        // These are all the syntax that a macro's input has.
        found.extend(lexed.groups_around(index).filter_map(|open| lexed.group_bytes(open)));
    }
    if let Some(item) = WrittenItem::around(context.db, file, Edition::E2021, offset).first() {
        let tokens = [item.header, item.body].concat();
        let tree = parse(&tokens, Entry::Items);
        let inner = |node: &sage_syntax::Node<'_>| item.base + node.range().start..item.base + node.range().end;
        let nodes =
            std::iter::successors(Some(tree.root()), |node| node.children().find(|it| inner(it).contains(&offset)));
        found.extend(nodes.skip(1).map(|node| inner(&node)));
    }
    found.sort_by_key(|bytes| bytes.end - bytes.start);
    found.dedup_by(|outer, inner| outer == inner || outer.start > inner.start || outer.end < inner.end);
    Ok(found)
}
