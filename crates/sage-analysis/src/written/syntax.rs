//! What the grammar alone makes of a word, in code that is not resolved: a method's name, a field's, a path's segment.
//!
//! A macro's input and its rules are parsed too, where they are Rust.

use rustc_hash::FxHashMap;
use sage_ir::tokens::inside;
use sage_syntax::SyntaxKind::{self, *};
use sage_syntax::{Delimiter, Entry, Node, Symbol, Token, TokenKind, link, parse, sym, trees};

/// How many macro calls, one inside another, are looked into.
const MOST_CALLS: usize = 8;

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    /// A contextual keyword, a parameter's name in the type of a function pointer, or a word that a macro's rule matches.
    NoName,
    Method {
        arguments: usize,
    },
    FieldAccess,
    /// A field between the braces of an expression or a pattern. In shorthand, with the byte at which the field starts.
    Label {
        record: Option<Symbol>,
        shorthand: Option<u32>,
    },
    /// The name of a node of this kind.
    Declared {
        kind: SyntaxKind,
        owner: Owner,
    },
    /// In a path, and a node of this kind holds the path. Before the last segment, that is a `PATH` too.
    Segment {
        within: SyntaxKind,
        self_type: Option<Symbol>,
    },
}

/// What a declaration is a member of.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    Nothing,
    /// A struct, an enum, a variant, or the type of an inherent impl.
    Type(Symbol),
    /// A trait, or an impl of it.
    Trait(Symbol),
    Unknown,
}

/// By the byte at which it starts, for each of the sorted `wanted` of which the grammar can tell.
pub(crate) fn syntax_of(tokens: &[Token], wanted: &[u32]) -> FxHashMap<u32, Syntax> {
    let mut reader =
        Reader { wanted, variables: Vec::new(), depth: 0, outer_owner: Owner::Unknown, found: FxHashMap::default() };
    if !wanted.is_empty() {
        let items = sage_ir::attribute::split_attributes(tokens, true).1;
        for item in sage_ir::item::scan(items).filter(|item| holds_any(wanted, item.tokens)) {
            reader.visit(parse(item.tokens, Entry::Items).root(), &mut Vec::new());
        }
    }
    reader.found
}

/// The tokens with each `$name` as a plain word, which the parser can read.
pub(crate) fn without_dollars(tokens: &[Token]) -> Vec<Token> {
    let starts_variable = |at: usize| tokens[at].is_punct(b'$') && tokens.get(at + 1).and_then(Token::ident).is_some();
    let mut plain: Vec<Token> = (0..tokens.len()).filter(|at| !starts_variable(*at)).map(|at| tokens[at]).collect();
    link(&mut plain);
    plain
}

fn holds_any(wanted: &[u32], tokens: &[Token]) -> bool {
    let Some((first, last)) = tokens.first().zip(tokens.last()) else { return false };
    wanted.get(wanted.partition_point(|at| *at < first.start)).is_some_and(|at| *at < last.end())
}

struct Reader<'a> {
    wanted: &'a [u32],
    /// Where the names of a macro's variables start.
    variables: Vec<u32>,
    /// How many macro calls are around the tree that is being read.
    depth: usize,
    /// That of the innermost of those calls.
    outer_owner: Owner,
    found: FxHashMap<u32, Syntax>,
}

impl Reader<'_> {
    /// `around` has the nodes that hold it, outermost first.
    fn visit<'t>(&mut self, node: Node<'t>, around: &mut Vec<Node<'t>>) {
        if !holds_any(self.wanted, node.tokens()) {
            return;
        }
        match node.kind() {
            NAME | NAME_REF => self.found.extend(self.of_name(node, around).map(|it| (node.range().start, it))),
            TOKEN_TREE if around.last().is_some_and(|it| it.kind() == MACRO_RULES) => self.rules(node.tokens()),
            TOKEN_TREE => {
                // A call among the members of an impl or a trait gives it members.
                let owner = around.split_last().map(|(_, above)| self.owner(above)).filter(|it| *it != Owner::Nothing);
                let outer = std::mem::replace(&mut self.outer_owner, owner.unwrap_or(Owner::Unknown));
                self.input(node.tokens());
                self.outer_owner = outer;
            }
            ATTR | ERROR | LIFETIME => {}
            _ => {
                let keywords = node.own_tokens().filter(|(kind, token)| *kind != IDENT && token.ident().is_some());
                self.found.extend(keywords.map(|(_, token)| (token.start, Syntax::NoName)));
                around.push(node);
                node.children().for_each(|child| self.visit(child, around));
                around.pop();
            }
        }
    }

    fn rules(&mut self, body: &[Token]) {
        let rules = inside(body);
        for (at, tree) in trees(rules).filter(|(_, tree)| holds_any(self.wanted, tree)) {
            if at > 0 && rules[at - 1].is_punct(b'>') {
                self.input(tree);
            } else {
                self.found.extend(tree.iter().map(|token| (token.start, Syntax::NoName)));
            }
        }
    }

    /// A group, with its delimiters.
    fn input(&mut self, group: &[Token]) {
        if self.depth >= MOST_CALLS || group.len() < 3 {
            return;
        }
        self.variables.extend(group.windows(2).filter(|pair| pair[0].is_punct(b'$')).map(|pair| pair[1].start));
        let plain = without_dollars(group);
        let is_braces = group[0].kind == TokenKind::Open(Delimiter::Brace);
        let readings = [(&plain[..], Entry::Expr), (inside(&plain), Entry::Statements)];
        let mut parsed = readings.into_iter().skip(usize::from(is_braces)).map(|(tokens, entry)| parse(tokens, entry));
        self.depth += 1;
        match parsed.find(|tree| tree.errors().is_empty() && tree.root().kind() != ERROR) {
            Some(tree) => self.visit(tree.root(), &mut Vec::new()),
            None => self.blocks_in(inside(group)),
        }
        self.depth -= 1;
    }

    /// Between a macro's own syntax, only what stands in braces is surely code.
    fn blocks_in(&mut self, tokens: &[Token]) {
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            let is_block = token.kind == TokenKind::Open(Delimiter::Brace);
            let tree = &tokens[at..at + if is_block { token.tree_len() } else { 1 }];
            if is_block && holds_any(self.wanted, tree) {
                self.input(tree);
            }
            at += tree.len();
        }
    }

    fn of_name(&self, name: Node<'_>, around: &[Node<'_>]) -> Option<Syntax> {
        let (parent, above) = around.split_last()?;
        let is_field = |node: &Node<'_>| matches!(node.kind(), RECORD_EXPR_FIELD | RECORD_PAT_FIELD);
        let ends_with_name = |node: &&Node<'_>| node.range().end == name.range().end;
        let is_plain = |node: &&Node<'_>| matches!(node.kind(), PATH_SEGMENT | PATH | PATH_EXPR | IDENT_PAT);
        let depth = around.len() - around.iter().rev().take_while(is_plain).count();
        let field = around[..depth].last().filter(|it| is_field(it));
        if let Some(field) = field.filter(|it| depth == around.len() || ends_with_name(it) && !it.has(COLON)) {
            let record = around[..depth].iter().nth_back(2).and_then(|record| self.path_name(record.child(PATH)?));
            let value = field.children().find(|child| child.kind() != ATTR).filter(|_| !field.has(COLON));
            return Some(Syntax::Label { record, shorthand: value.map(|value| value.range().start) });
        }
        Some(match (name.kind(), parent.kind()) {
            (NAME, IDENT_PAT) if above.iter().nth_back(2).is_some_and(|it| it.kind() == FN_PTR_TYPE) => Syntax::NoName,
            (NAME, kind) => Syntax::Declared { kind, owner: self.owner(above) },
            (_, METHOD_CALL_EXPR) => Syntax::Method { arguments: parent.child(ARG_LIST)?.children().count() },
            (_, FIELD_EXPR) => Syntax::FieldAccess,
            (_, PATH_SEGMENT) => {
                let (holder, self_type) = (above.iter().nth_back(1)?, self.self_type(above));
                // Alone in a macro's input, a word may become anything.
                let is_alone = self.depth > 0 && holder.tokens().len() == 1 && above.len() <= 5;
                let has_list = holder.has(COLON2);
                let within = if has_list { PATH } else { holder.kind() };
                return (!is_alone).then_some(Syntax::Segment { within, self_type });
            }
            _ => return None,
        })
    }

    /// `above` holds the declaration.
    fn owner(&self, above: &[Node<'_>]) -> Owner {
        let is_list = |it: &&Node<'_>| matches!(it.kind(), ASSOC_ITEM_LIST | RECORD_FIELD_LIST | VARIANT_LIST);
        let (Some(_), Some(holder)) = (above.last().filter(is_list), above.iter().nth_back(1)) else {
            return if self.depth > 0 && above.len() <= 1 { self.outer_owner } else { Owner::Nothing };
        };
        let owner = match holder.kind() {
            IMPL if holder.has(FOR_KW) => self.impl_types(*holder).next().flatten().map(Owner::Trait),
            IMPL => self.impl_types(*holder).next().flatten().map(Owner::Type),
            TRAIT => holder.child(NAME).and_then(|name| self.word(name)).map(Owner::Trait),
            _ => holder.child(NAME).and_then(|name| self.word(name)).map(Owner::Type),
        };
        owner.unwrap_or(Owner::Unknown)
    }

    fn self_type(&self, above: &[Node<'_>]) -> Option<Symbol> {
        let holder = above.iter().rfind(|node| matches!(node.kind(), IMPL | TRAIT))?;
        self.impl_types(*holder).last().flatten().filter(|_| holder.kind() == IMPL)
    }

    /// The names of an impl's trait and of its type.
    fn impl_types(&self, node: Node<'_>) -> impl Iterator<Item = Option<Symbol>> {
        let is_other = |kind| matches!(kind, ATTR | VISIBILITY | GENERIC_PARAM_LIST | WHERE_CLAUSE | ASSOC_ITEM_LIST);
        let types = node.children().filter(move |child| !is_other(child.kind()));
        types.map(|ty| self.path_name(ty.child(PATH)?)).collect::<Vec<_>>().into_iter()
    }

    fn path_name(&self, path: Node<'_>) -> Option<Symbol> {
        self.word(path.child(PATH_SEGMENT)?.child(NAME_REF)?).filter(|name| *name != sym::SELF_TYPE)
    }

    fn word(&self, name: Node<'_>) -> Option<Symbol> {
        name.tokens().first().filter(|token| !self.variables.contains(&token.start))?.ident()
    }
}
