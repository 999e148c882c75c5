//! What stands between two tokens. It is guessed from their neighbours, without parsing.

use crate::scan::operator;
use crate::{Delimiter, Spacing, Token, TokenKind, sym};

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum Gap {
    None,
    Space,
    Line { indent: u32 },
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum Lines {
    One,
    Many,
}

const INDENT: u32 = 4;
/// Without one, the text of deeply nested blocks would be quadratic.
const INDENT_LIMIT: u32 = 16 * INDENT;

impl Gap {
    pub fn width(self) -> u32 {
        match self {
            Gap::None => 0,
            Gap::Space => 1,
            Gap::Line { indent } => 1 + indent,
        }
    }
}

/// Calls `each` with the index of every token that has a width, and the gap before it.
pub(super) fn each_gap(tokens: &[Token], lines: Lines, mut each: impl FnMut(usize, Gap)) {
    let group = Group { has_lines: lines == Lines::Many, ..Group::default() };
    let mut spacer = Spacer { lines, group, outer: Vec::new(), previous: Role::Start };
    let mut index = 0;
    while let Some(token) = tokens.get(index) {
        if token.is_invisible() {
            index += 1;
            continue;
        }
        let operator = operator(&tokens[index..]);
        let (gap, len) = spacer.token(&tokens[index..], operator);
        if token.spacing != Spacing::Missing {
            each(index, gap);
        }
        (index + 1..index + len).for_each(|glued| each(glued, Gap::None));
        index += len;
    }
}

struct Spacer {
    lines: Lines,
    group: Group,
    outer: Vec<Group>,
    previous: Role,
}

#[derive(Copy, Clone, Default)]
struct Group {
    has_lines: bool,
    is_padded: bool,
    is_attribute: bool,
    indent: u32,
    angles: u32,
    in_closure_parameters: bool,
    in_where_clause: bool,
}

/// What a token asks of the one after it.
#[derive(Copy, Clone, PartialEq, Eq)]
enum Role {
    Start,
    /// An operand ends here. After a name that looks like a type's, `<` opens generic arguments.
    Operand {
        takes_generics: bool,
    },
    /// A keyword or an operator with a space after it.
    Spaced,
    /// `fn`, `struct` and the like, after which a name takes generics.
    Declares,
    /// `impl` and `for`.
    Binder,
    /// A prefix operator, `::` or an opening delimiter: nothing stands after it.
    Tight,
    PathSeparator,
    Pound,
    MacroBang,
    /// A `}`, which ends the line unless the expression goes on.
    BlockEnd,
    LineEnd,
}

const OPERAND: Role = Role::Operand { takes_generics: false };

impl Spacer {
    /// Returns the gap before the first of the tokens, and how many are glued into one with it.
    fn token(&mut self, tokens: &[Token], mut operator: &str) -> (Gap, usize) {
        let token = &tokens[0];
        let is_angle = (self.group.angles > 0 && operator.starts_with('>'))
            || (matches!(operator, "<" | "<<" | "<-") && self.expects_generics());
        if is_angle || operator == "<-" || (self.group.in_closure_parameters && operator == "||") {
            operator = &operator[..1];
        }
        let indent = self.group.indent;
        let starts_line = self.starts_line(token, operator);
        if starts_line && self.previous != Role::Start {
            self.previous = Role::LineEnd;
        }
        let (clings, role) = match token.kind {
            TokenKind::Open(delimiter) => self.open(delimiter, tokens),
            TokenKind::Close(delimiter) => return (self.close(delimiter), 1),
            TokenKind::Punct(character) if is_angle => self.angle(character),
            TokenKind::Punct(_) => self.operator(operator),
            TokenKind::Doc { .. } => (false, Role::LineEnd),
            _ => (false, self.word(tokens)),
        };
        let gap = match std::mem::replace(&mut self.previous, role) {
            Role::Start => Gap::None,
            Role::LineEnd => Gap::Line { indent },
            Role::Tight | Role::PathSeparator | Role::Pound => Gap::None,
            _ if clings => Gap::None,
            _ => Gap::Space,
        };
        (gap, operator.len().max(1))
    }

    fn starts_line(&self, token: &Token, operator: &str) -> bool {
        let continues =
            !matches!(operator, "" | "#" | "*" | "&" | "::") || token.is_word(sym::ELSE) || token.is_word(sym::AS);
        match token.kind {
            TokenKind::Doc { .. } => true,
            TokenKind::Close(_) => false,
            _ => self.previous == Role::BlockEnd && self.group.has_lines && self.group.angles == 0 && !continues,
        }
    }

    fn open(&mut self, delimiter: Delimiter, tokens: &[Token]) -> (bool, Role) {
        let is_padded =
            delimiter == Delimiter::Brace && self.previous != Role::PathSeparator && tokens[0].tree_len() > 2;
        let is_pattern =
            tokens.get(tokens[0].tree_len()).is_some_and(|next| matches!(next.kind, TokenKind::Punct(b'=' | b'|')));
        let has_lines = is_padded && self.lines == Lines::Many && !is_pattern && self.group.angles == 0;
        let indent = (self.group.indent + if has_lines { INDENT } else { 0 }).min(INDENT_LIMIT);
        let group =
            Group { has_lines, is_padded, is_attribute: self.previous == Role::Pound, indent, ..Group::default() };
        self.group.in_where_clause &= delimiter != Delimiter::Brace;
        self.outer.push(std::mem::replace(&mut self.group, group));
        let is_call = matches!(self.previous, Role::Operand { .. } | Role::MacroBang)
            || (self.previous == Role::Declares && delimiter == Delimiter::Paren);
        let role = match (has_lines, is_padded) {
            (true, _) => Role::LineEnd,
            (_, true) => Role::Spaced,
            _ => Role::Tight,
        };
        (is_call && delimiter != Delimiter::Brace, role)
    }

    fn close(&mut self, delimiter: Delimiter) -> Gap {
        let closed = std::mem::replace(&mut self.group, self.outer.pop().unwrap_or_default());
        let role = match delimiter {
            Delimiter::Brace => Role::BlockEnd,
            _ if closed.is_attribute && self.group.has_lines => Role::LineEnd,
            _ if closed.is_attribute => Role::Spaced,
            _ => OPERAND,
        };
        match std::mem::replace(&mut self.previous, role) {
            previous if closed.has_lines || previous == Role::LineEnd => Gap::Line { indent: self.group.indent },
            _ if closed.is_padded => Gap::Space,
            _ => Gap::None,
        }
    }

    fn expects_generics(&self) -> bool {
        self.previous != OPERAND
    }

    fn angle(&mut self, character: u8) -> (bool, Role) {
        if character == b'<' {
            self.group.angles += 1;
            (matches!(self.previous, Role::Operand { .. } | Role::Binder), Role::Tight)
        } else {
            self.group.angles -= 1;
            (true, OPERAND)
        }
    }

    fn operator(&mut self, operator: &str) -> (bool, Role) {
        let after_operand = matches!(self.previous, Role::Operand { .. } | Role::BlockEnd);
        let group = &mut self.group;
        match operator {
            ";" => {
                (group.angles, group.in_closure_parameters, group.in_where_clause) = (0, false, false);
                (true, if group.has_lines { Role::LineEnd } else { Role::Spaced })
            }
            "," => {
                let is_inline = group.angles > 0 || group.in_closure_parameters || group.in_where_clause;
                (true, if group.has_lines && group.is_padded && !is_inline { Role::LineEnd } else { Role::Spaced })
            }
            "=>" => {
                (group.angles, group.in_closure_parameters) = (0, false);
                (false, Role::Spaced)
            }
            ":" => (true, Role::Spaced),
            "::" => (after_operand, Role::PathSeparator),
            "." | ".." | "..=" => (after_operand, Role::Tight),
            "?" if after_operand => (true, OPERAND),
            "!" if self.previous == Role::Pound => (true, Role::Pound),
            "!" if after_operand => (true, Role::MacroBang),
            "#" => (false, Role::Pound),
            "|" if std::mem::take(&mut group.in_closure_parameters) => (true, Role::Spaced),
            "|" if !after_operand => {
                group.in_closure_parameters = true;
                (false, Role::Tight)
            }
            "$" => (false, Role::Tight),
            "&" | "&&" | "*" | "-" | "!" | "?" | "~" if !after_operand => (false, Role::Tight),
            _ => (false, Role::Spaced),
        }
    }

    fn word(&mut self, tokens: &[Token]) -> Role {
        use sym::*;
        let token = &tokens[0];
        match token.kind {
            TokenKind::Ident if token.is_keyword() => match token.symbol() {
                SELF | SELF_TYPE | SUPER | CRATE | TRUE | FALSE | AWAIT | UNDERSCORE => OPERAND,
                FN | STRUCT | ENUM | TRAIT | TYPE | PUB => Role::Declares,
                IMPL | FOR => Role::Binder,
                keyword => {
                    self.group.in_where_clause |= keyword == WHERE;
                    Role::Spaced
                }
            },
            TokenKind::Ident | TokenKind::RawIdent => {
                let is_declared = self.previous == Role::Declares;
                Role::Operand { takes_generics: is_declared || looks_generic(token, &tokens[1..]) }
            }
            TokenKind::Lifetime => Role::Spaced,
            // `1. .abs()` must not become a range.
            TokenKind::Literal(crate::LiteralKind::Float) if token.symbol().as_str().ends_with('.') => Role::Spaced,
            _ => OPERAND,
        }
    }
}

/// Tells `Vec<` and `A<B>` from `a < b` and `MAX < b`.
fn looks_generic(name: &Token, rest: &[Token]) -> bool {
    const LOOKAHEAD: usize = 32;
    let mut visible = rest.iter().take(LOOKAHEAD).filter(|token| !token.is_invisible());
    if !visible.next().is_some_and(|next| next.is_punct(b'<')) {
        return false;
    }
    let name = name.symbol().as_str().as_bytes();
    let mut within_reach = visible.take_while(|token| !token.is_punct(b';') && !token.opens_block());
    name.first().is_some_and(u8::is_ascii_uppercase)
        && (name.iter().any(u8::is_ascii_lowercase) || within_reach.any(|token| token.is_punct(b'>')))
}
