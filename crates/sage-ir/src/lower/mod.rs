//! From an item's tokens to its [`Code`].

mod assembly;
mod block;
mod expr;
mod format;
mod generics;
mod item;
mod macros;
mod pat;
mod spelling;
mod ty;

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sage_syntax::{
    Delimiter, Edition, Entry, Mark, Node, Spacing, SyntaxKind, Token, TokenKind, Tree, code_mistakes, link, parse,
    stringify, sym,
};

use crate::attribute::{Attributes, cfg_fault, split_attributes};
use crate::cfg::CfgSet;
use crate::code::{Annotated, Code, MacroCallId, Name, NodeSpan};
use crate::diagnostic::{Fault, Reason, SyntaxError};
use crate::id::{CallKey, Counter, DefId};
use crate::item::{ItemKind, Scanned};
use crate::span::RelativeSpan;
use crate::tokens::{SimplePath, inside, span_of};

/// How deep expressions, patterns and types may nest, through macros too. Every later pass recurses this far.
pub const DEPTH_LIMIT: u32 = 10_000;

/// What lowering needs from name resolution. It is told of blocks, items and calls in the order of the text.
pub trait Expander {
    fn expand(&mut self, call: &Call<'_>) -> MacroOutput;

    /// The format string that a macro call stands for.
    fn format_string(&mut self, call: &[Token]) -> Result<String, Fault>;

    fn enter_block(&mut self);

    /// The block's anonymous module, if it got any item.
    fn leave_block(&mut self) -> Option<DefId>;

    /// Declares an item in the current block. Its tokens count from the output of `within`, else from the owner.
    fn declare(&mut self, item: &Scanned<'_>, within: Option<MacroCallId>) -> DefId;

    /// Which `macro_rules!` can be called by their bare names from here on.
    fn textual_scope(&self) -> TextualScope;

    /// Goes back to an earlier scope, after a `macro_rules!` has been declared ahead of its place.
    fn restore_textual_scope(&mut self, scope: TextualScope);

    /// The place of an item that was declared ahead is reached: a macro comes into scope, and an import sees those that are.
    fn reach(&mut self, def: DefId);
}

/// Its number means something only to the [`Expander`].
#[derive(Copy, Clone)]
pub struct TextualScope(pub u32);

pub struct Call<'a> {
    pub id: MacroCallId,
    pub key: CallKey,
    pub path: SimplePath,
    /// Between the delimiters.
    pub input: &'a [Token],
    pub span: NodeSpan,
    /// The mark of its own tokens.
    pub mark: Mark,
    /// How many expansions it stands in.
    pub depth: u32,
}

pub enum MacroOutput {
    /// Laid out, so that they count from the start of the expansion's text.
    Tokens {
        tokens: Arc<[Token]>,
        callee: DefId,
        mark: Mark,
    },
    /// `format_args!`, whose arguments are lowered where they stand.
    FormatArgs,
    /// `asm!` or `naked_asm!`, likewise.
    Assembly {
        is_naked: bool,
    },
    Failed {
        fault: Fault,
        span: NodeSpan,
    },
}

/// `body` is none where the item has one that is not wanted.
pub fn lower_item(
    kind: ItemKind,
    header: &[Token],
    body: Option<&[Token]>,
    cfg: &CfgSet,
    expander: &mut dyn Expander,
) -> Code {
    let mut lowering = Lowering {
        code: Code::default(),
        cfg,
        expander,
        expansion: None,
        expansion_depth: 0,
        depth: 0,
        call_keys: Counter::default(),
        marks_by_macro: FxHashMap::default(),
    };
    let tokens = body.map_or_else(|| parseable_header(kind, header), |body| [header, body].concat());
    lowering.item(kind, &tokens);
    let mut code = lowering.code;
    code.exprs.shrink_to_fit();
    code.pats.shrink_to_fit();
    code.types.shrink_to_fit();
    code.paths.shrink_to_fit();
    code
}

/// The header, ended as the parser needs it to be when its body is left out.
pub fn parseable_header(kind: ItemKind, header: &[Token]) -> Vec<Token> {
    let mut tokens = header.to_vec();
    let Some(last) = header.last() else { return tokens };
    let stand_in = |kind| Token::new(kind, sym::EMPTY, last.edition, last.end());
    if matches!(kind, ItemKind::Const | ItemKind::Static) {
        tokens.push(stand_in(TokenKind::Punct(b';')));
    } else {
        let mut close = stand_in(TokenKind::Close(Delimiter::Brace));
        close.spacing = Spacing::Missing;
        tokens.extend([stand_in(TokenKind::Open(Delimiter::Brace)), close]);
        link(&mut tokens[header.len()..]);
    }
    tokens
}

/// Macro calls are not among them: in a block they are expressions.
pub(crate) fn is_item(kind: SyntaxKind) -> bool {
    use SyntaxKind::*;
    matches!(
        kind,
        FN | STRUCT
            | ENUM
            | UNION
            | TRAIT
            | IMPL
            | TYPE_ALIAS
            | CONST
            | STATIC
            | MODULE
            | USE
            | EXTERN_CRATE
            | EXTERN_BLOCK
            | MACRO_RULES
            | MACRO_DEF
    )
}

struct Lowering<'a> {
    code: Code,
    cfg: &'a CfgSet,
    expander: &'a mut dyn Expander,
    /// The call whose output is being lowered.
    expansion: Option<MacroCallId>,
    expansion_depth: u32,
    depth: u32,
    call_keys: Counter,
    marks_by_macro: FxHashMap<DefId, Vec<Mark>>,
}

impl Lowering<'_> {
    fn at(&self, range: impl Into<RelativeSpan>) -> NodeSpan {
        NodeSpan { expansion: self.expansion, range: range.into() }
    }

    fn span(&self, node: Node<'_>) -> NodeSpan {
        self.at(node.range())
    }

    /// The empty span where a child that `parent` lacks should have been.
    fn gap(&self, parent: Node<'_>) -> NodeSpan {
        self.at(parent.range().end..parent.range().end)
    }

    fn token_name(&self, token: &Token) -> Name {
        Name {
            symbol: token.symbol(),
            mark: token.mark,
            edition: token.edition,
            span: self.at(token.start..token.end()),
        }
    }

    /// The name that the first child of this kind spells.
    fn child_name(&self, parent: Node<'_>, kind: SyntaxKind) -> Option<Name> {
        Some(self.token_name(first_token(parent.child(kind)?)?))
    }

    /// A name that no token spells.
    fn implied_name(&self, text: &str, span: NodeSpan) -> Name {
        Name { symbol: text.into(), mark: Mark::ROOT, edition: Edition::E2024, span }
    }

    /// Parses, and reports the first error but those inside nested items, which are those items' own.
    fn parse<'t>(&mut self, tokens: &'t [Token], entry: Entry) -> Tree<'t> {
        let tree = parse(tokens, entry);
        let nested = if tree.errors().is_empty() { Vec::new() } else { nested_items(&tree, self.expansion.is_none()) };
        let is_in = |item: &Range<u32>, error: &Range<u32>| item.start < error.start && error.end <= item.end;
        if let Some(error) = tree.errors().iter().find(|it| !nested.iter().any(|item| is_in(item, &it.range))) {
            let fault = match error.message.clone() {
                clause if error.is_limit => Fault::Unchecked(Reason::Limit(clause)),
                complaint => Fault::error(SyntaxError::Grammar { complaint, code: as_item(tokens, entry) }),
            };
            self.give_up(fault, self.at(error.range.clone()));
        }
        tree
    }

    /// For a macro's output or arguments. The item's own tokens are looked at when it is checked.
    fn note_mistakes(&mut self, tokens: &[Token], entry: Entry) {
        for (mistake, range) in code_mistakes(tokens, entry) {
            self.code.mistakes.push((mistake, self.at(range)));
        }
    }

    /// What is made of the rest of a broken item is a guess, so only the first such fault is kept.
    fn give_up(&mut self, fault: Fault, span: NodeSpan) {
        if !std::mem::replace(&mut self.code.is_broken, true) {
            self.code.faults.add(fault, span);
        }
    }

    /// Whether the node's own `cfg` attributes hold. If not, that is recorded, and otherwise its other attributes are.
    fn is_active(&mut self, node: Node<'_>) -> bool {
        if let Some((blamed, fault)) = cfg_fault(node.tokens(), self.cfg) {
            self.give_up(fault, self.at(span_of(blamed)));
        }
        self.annotate(node, split_attributes(node.tokens(), false).0);
        let written = node.children().take_while(|child| child.kind() == SyntaxKind::ATTR);
        let attributes: Vec<Attributes<'_>> = written.map(|attr| Attributes::of(attr.tokens(), self.cfg)).collect();
        let Some(condition) = attributes.iter().find_map(|each| each.unmet_condition(self.cfg)) else {
            for meta in attributes.iter().flat_map(|each| &each.0).filter(|meta| !meta.is_inert()) {
                self.code.attributes.push((SimplePath::of(meta.path), self.at(span_of(meta.path))));
            }
            return true;
        };
        self.code.inactive.push((self.span(node), condition));
        false
    }

    /// Of the nodes that start with the same attributes, the outermost has them.
    fn annotate(&mut self, node: Node<'_>, attributes: &[Token]) {
        let Some(first) = attributes.first() else { return };
        let is_same =
            |last: &Annotated| last.node.expansion == self.expansion && last.attributes[0].start == first.start;
        if !self.code.annotated.last().is_some_and(is_same) {
            let is_active = Attributes::of(attributes, self.cfg).unmet_condition(self.cfg).is_none();
            let (kind, attributes) = (node.kind(), attributes.into());
            self.code.annotated.push(Annotated { node: self.span(node), kind, attributes, is_active });
        }
    }

    /// Notes the inner attributes at the top of `braces`, which cover `node`.
    fn annotate_inside(&mut self, node: Node<'_>, braces: Option<Node<'_>>) {
        if let Some(braces) = braces {
            self.annotate(node, split_attributes(inside(braces.tokens()), true).0);
        }
    }

    /// Runs `lower` one level deeper, unless that is past the limit.
    fn deeper<T>(&mut self, node: Node<'_>, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= DEPTH_LIMIT {
            let message = format!("this is nested more than {DEPTH_LIMIT} levels deep, which is Sage's limit");
            self.give_up(Fault::Unchecked(Reason::Limit(message)), self.span(node));
            return None;
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        Some(lowered)
    }
}

/// The tokens as the text of an item, which a compiler's parser takes exactly if it would take them where they stand.
fn as_item(tokens: &[Token], entry: Entry) -> String {
    let text = stringify(tokens).replace("$crate", "crate");
    match entry {
        Entry::Items => text,
        Entry::Statements => format!("fn f() {{ {text} }}"),
        Entry::Expr => format!("fn f() {{ let _ = [{text}; 0]; }}"),
        Entry::Type => format!("type T = [{text}; 0];"),
        Entry::Pattern => format!("fn f() {{ match 0 {{ {text} => {{}} }} }}"),
    }
}

fn first_token<'t>(node: Node<'t>) -> Option<&'t Token> {
    node.tokens().iter().find(|token| !token.is_invisible())
}

fn children_of<'t>(parent: Option<Node<'t>>, kind: SyntaxKind) -> impl Iterator<Item = Node<'t>> {
    parent.into_iter().flat_map(|parent| parent.children()).filter(move |child| child.kind() == kind)
}

fn nested_items(tree: &Tree<'_>, root_is_the_item: bool) -> Vec<Range<u32>> {
    let mut pending: Vec<Node<'_>> = tree.root().children().collect();
    if root_is_the_item {
        pending = pending.iter().flat_map(|item| item.children()).collect();
    }
    let mut found = Vec::new();
    while let Some(node) = pending.pop() {
        if is_item(node.kind()) { found.push(node.range()) } else { pending.extend(node.children()) }
    }
    found
}
