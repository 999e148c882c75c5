//! Tokens to a syntax tree.
//!
//! The parser knows nothing of invisible groups. It is shown one placeholder for each, and the group's own parse is
//! grafted in where the placeholder ends up.

mod extent;
mod feed;
mod nesting;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use nesting::NESTING_LIMIT;
use ra_ap_parser::{Output, Step, TopEntryPoint};

use crate::SyntaxKind::{self, *};
use crate::tree::{Element, byte_range};
use crate::{Delimiter, Fragment, SyntaxError, Token, TokenKind, Tree};

/// Of one item, without its commas. Checking one takes up to 700 bytes for each.
const TOKEN_LIMIT: usize = 2_100_000;

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    Items,
    Statements,
    Expr,
    Type,
    Pattern,
}

/// The root is `MACRO_ITEMS`, `MACRO_STMTS`, or the expression, type or pattern itself, in an `ERROR` if more follows.
pub fn parse(tokens: &[Token], entry: Entry) -> Tree<'_> {
    let tree = Tree { tokens, elements: Vec::new(), errors: Vec::new() };
    let mut builder = Builder { tree, open: Vec::new(), started: 0, position: 0, graft_depth: 0 };
    builder.enter(ERROR);
    let outcome = builder.fill(0..tokens.len(), entry);
    builder.exit();
    let mut tree = builder.tree;
    let whole = |kind, next| Element { kind, is_node: true, start: 0, end: tokens.len() as u32, next };
    if let Err(message) = outcome {
        let errors = vec![SyntaxError { range: byte_range(tokens, 0..tokens.len().min(1)), message, is_limit: true }];
        return Tree { tokens, elements: vec![whole(ERROR, 1)], errors };
    }
    if matches!(entry, Entry::Items | Entry::Statements) {
        tree.elements[0] = whole(tree.elements[0].kind, tree.elements[0].next);
    }
    tree
}

struct Builder<'tokens> {
    tree: Tree<'tokens>,
    /// The unfinished nodes, outermost first.
    open: Vec<usize>,
    /// How many of `open` have met their first token.
    started: usize,
    /// The index after the last token that was added.
    position: u32,
    graft_depth: usize,
}

/// Why the tokens were given up on.
type ParseResult = Result<(), String>;

impl Builder<'_> {
    /// Parses the range into the innermost open node, which becomes what the range turns out to be.
    fn fill(&mut self, range: Range<usize>, entry: Entry) -> ParseResult {
        let tokens = &self.tree.tokens[range.clone()];
        if tokens.len() > TOKEN_LIMIT && tokens.iter().filter(|token| !token.is_punct(b',')).count() > TOKEN_LIMIT {
            return Err(format!("this code is longer than the limit of {TOKEN_LIMIT} tokens"));
        }
        let (input, fed) = feed::feed(self.tree.tokens, range);
        if self.graft_depth > NESTING_LIMIT || nesting::is_too_deep(&fed) {
            return Err(format!("this code is nested more deeply than the limit of {NESTING_LIMIT} levels"));
        }
        let entry_point = match entry {
            Entry::Items => TopEntryPoint::MacroItems,
            Entry::Statements => TopEntryPoint::MacroStmts,
            Entry::Expr => TopEntryPoint::Expr,
            Entry::Type => TopEntryPoint::Type,
            Entry::Pattern => TopEntryPoint::Pattern,
        };
        let parse = || match nesting::stack_for(&fed) {
            Some(bytes) => stacker::maybe_grow(bytes, bytes, || entry_point.parse(&input)),
            None => entry_point.parse(&input),
        };
        // The parser panics when it makes no progress on broken code, and so does asking for a stack that cannot be had.
        let output = catch_unwind(AssertUnwindSafe(parse))
            .map_err(|_| "the parser reached its limit of steps or memory on this code".to_owned())?;
        self.tree.elements.reserve(fed.len() * 3);

        let base = self.open.len();
        let root = self.open[base - 1];
        let mut adopts = matches!(entry, Entry::Items | Entry::Statements) || has_one_root(&output);
        self.tree.elements[root].kind = ERROR;
        let mut next = 0;
        for step in output.iter() {
            match step {
                Step::Enter { kind } if std::mem::take(&mut adopts) => self.tree.elements[root].kind = kind,
                Step::Enter { kind } => self.enter(kind),
                Step::Exit => {
                    if self.open.len() > base {
                        self.exit();
                    }
                    self.graft()?;
                }
                Step::Token { kind, n_input_tokens } => {
                    let first = fed[next].index;
                    next += usize::from(n_input_tokens);
                    self.token(kind, first, fed[next - 1].index);
                }
                Step::Error { msg } => self.error(msg, fed.get(next).map(|fed| fed.index as usize)),
                // The feeder splits such floats itself.
                Step::FloatSplit { .. } => {}
            }
        }
        Ok(())
    }

    /// If the innermost open node ends in nothing but a placeholder, puts the group's parse in its place.
    fn graft(&mut self) -> ParseResult {
        let elements = &self.tree.elements;
        let (Some(last), Some(&parent)) = (elements.last(), self.open.last()) else { return Ok(()) };
        if last.is_node || last.end - last.start < 2 {
            return Ok(());
        }
        let TokenKind::Open(Delimiter::Invisible(fragment)) = self.tree.tokens[last.start as usize].kind else {
            return Ok(());
        };
        let group = last.start..last.end;
        let ends_in = |wrappers: &[SyntaxKind]| {
            let first = (elements.len() - 1).checked_sub(wrappers.len()).filter(|first| *first > parent)?;
            elements[first..].iter().zip(wrappers).all(|(element, kind)| element.kind == *kind).then_some(first)
        };
        let path = ends_in(&[PATH, PATH_SEGMENT, NAME_REF]);
        let (first, is_whole) = match (elements[parent].kind, path, ends_in(&[NAME]), ends_in(&[INFER_TYPE])) {
            (PATH_EXPR | PATH_TYPE, Some(first), ..) => (first, fragment != Fragment::Path),
            (_, Some(first), ..) => (first, false),
            (IDENT_PAT, _, Some(first), _) => (first, fragment != Fragment::Path),
            (.., Some(first)) => {
                self.tree.elements.truncate(first);
                self.enter(ERROR);
                self.fill_with_group(group, fragment)?;
                self.exit();
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.tree.elements.truncate(first);
        if is_whole {
            return self.fill_with_group(group, fragment);
        }
        if self.tree.elements[parent].kind == IDENT_PAT {
            self.tree.elements[parent].kind = PATH_PAT;
        }
        self.enter(ERROR);
        self.fill_with_group(group, fragment)?;
        self.exit();
        self.unwrap_path(first);
        Ok(())
    }

    fn fill_with_group(&mut self, group: Range<u32>, fragment: Fragment) -> ParseResult {
        let entry = match fragment {
            Fragment::Type | Fragment::Path => Entry::Type,
            Fragment::Pattern => Entry::Pattern,
            _ => Entry::Expr,
        };
        self.position = group.start + 1;
        self.graft_depth += 1;
        self.fill(group.start as usize + 1..group.end as usize - 1, entry)?;
        self.graft_depth -= 1;
        self.position = group.end;
        Ok(())
    }

    /// Leaves only the `PATH` of the last node, if that is a path type or a path expression.
    fn unwrap_path(&mut self, node: usize) {
        let elements = &mut self.tree.elements;
        if matches!(elements[node].kind, PATH_TYPE | PATH_EXPR) {
            elements.remove(node);
            elements[node..].iter_mut().for_each(|element| element.next -= 1);
        }
    }

    fn enter(&mut self, kind: SyntaxKind) {
        self.open.push(self.tree.elements.len());
        self.tree.elements.push(Element { kind, is_node: true, start: self.position, end: 0, next: 0 });
    }

    fn exit(&mut self) {
        let Some(index) = self.open.pop() else { return };
        self.started = self.started.min(self.open.len());
        let next = self.tree.elements.len() as u32;
        let element = &mut self.tree.elements[index];
        let extent = extent::extent(element.kind, self.tree.tokens, element.start as usize..self.position as usize);
        *element = Element { start: extent.start as u32, end: extent.end as u32, next, ..*element };
    }

    fn token(&mut self, kind: SyntaxKind, start: u32, last: u32) {
        for &node in &self.open[self.started..] {
            self.tree.elements[node].start = start;
        }
        self.started = self.open.len();
        let token = &self.tree.tokens[last as usize];
        self.position = last + if token.is_invisible() { token.tree_len() as u32 } else { 1 };
        let next = self.tree.elements.len() as u32 + 1;
        self.tree.elements.push(Element { kind, is_node: false, start, end: self.position, next });
    }

    /// An error lies on the token that is about to be skipped, or else where something is missing.
    fn error(&mut self, message: &str, next: Option<usize>) {
        let is_skipping =
            self.started < self.open.len() && self.tree.elements.last().is_some_and(|last| last.kind == ERROR);
        let range = match next {
            Some(next) if is_skipping => next..next + 1,
            _ => self.position as usize..self.position as usize,
        };
        let range = byte_range(self.tree.tokens, range);
        self.tree.errors.push(SyntaxError { range, message: readable(message), is_limit: false });
    }
}

fn has_one_root(output: &Output) -> bool {
    let (mut depth, mut roots) = (0, 0);
    for step in output.iter() {
        match step {
            Step::Enter { .. } => {
                roots += usize::from(depth == 0);
                depth += 1;
            }
            Step::Exit => depth -= 1,
            Step::Token { .. } if depth == 0 => return false,
            _ => {}
        }
    }
    roots == 1
}

/// The parser says "expected SEMICOLON".
fn readable(message: &str) -> String {
    let text = match message.strip_prefix("expected ").unwrap_or_default() {
        "SEMICOLON" => ";",
        "COMMA" => ",",
        "COLON" => ":",
        "EQ" => "=",
        "FAT_ARROW" => "=>",
        "BANG" => "!",
        "PIPE" => "|",
        "DOT2" => "..",
        "L_PAREN" => "(",
        "R_PAREN" => ")",
        "L_BRACK" => "[",
        "R_BRACK" => "]",
        "L_CURLY" => "{",
        "R_CURLY" => "}",
        "L_ANGLE" => "<",
        "R_ANGLE" => ">",
        other => match other.strip_suffix("_KW") {
            Some(keyword) => &keyword.to_ascii_lowercase(),
            None => return message.replace('\n', ": "),
        },
    };
    format!("expected `{text}`")
}
