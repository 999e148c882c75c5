//! Whether a word that spells the subject's name could be the subject, judging by syntax alone.

use std::cell::OnceCell;

use sage_ir::attribute::meta_of;
use sage_resolve::Db;
use sage_syntax::SyntaxKind::{self, *};
use sage_syntax::{Delimiter, LiteralKind, Symbol, TokenKind, sym};

use super::corpus::Corpus;
use super::subject::Subject;
use crate::lexed::{Lexed, Match};
use crate::names::entity::Kind;
use crate::written::syntax::{Owner, Syntax, syntax_of};

pub(super) struct Possible<'a> {
    db: &'a dyn Db,
    subject: &'a Subject,
    corpus: &'a Corpus,
    /// The name of the subject's type or trait, and every alias of it.
    owner_names: OnceCell<Vec<Symbol>>,
}

impl<'a> Possible<'a> {
    pub fn new(db: &'a dyn Db, subject: &'a Subject, corpus: &'a Corpus) -> Possible<'a> {
        Possible { db, subject, corpus, owner_names: OnceCell::new() }
    }

    /// Those of a file's matches that could be it.
    pub fn among(&self, lexed: &Lexed, mut matches: Vec<Match>) -> Vec<Match> {
        let syntax = syntax_of(&lexed.tokens, &Vec::from_iter(matches.iter().map(|each| each.range.start)));
        matches.retain(|each| match syntax.get(&each.range.start) {
            _ if lexed.tokens[each.token].kind == TokenKind::Literal(LiteralKind::Str) => self.in_string(lexed, each),
            Some(syntax) => self.allows(lexed, each, *syntax),
            None => self.among_tokens(lexed, each),
        });
        matches
    }

    fn allows(&self, lexed: &Lexed, each: &Match, syntax: Syntax) -> bool {
        let kind = self.subject.kind;
        match syntax {
            Syntax::NoName => false,
            Syntax::Method { arguments } => self.subject.arguments == Some(arguments),
            Syntax::FieldAccess => kind == Kind::Field,
            Syntax::Label { record, .. } if kind == Kind::Field => record.is_none_or(|name| self.is_owner(name)),
            Syntax::Label { shorthand, .. } => shorthand.is_some() && is_value(kind) && self.subject.owner.is_none(),
            Syntax::Declared { kind: IDENT_PAT, .. } => {
                self.subject.owner.is_none()
                    && (is_value(kind) || matches!(kind, Kind::Struct | Kind::Variant))
                    && kind != Kind::Function
            }
            Syntax::Declared { kind: RENAME, .. } => self.subject.owner.is_none() && kind != Kind::Field,
            Syntax::Declared { kind: declared, owner } => declares(declared, kind) && self.has_owner(owner),
            Syntax::Segment { within, self_type } => stands_in(within, kind) && self.has_path(lexed, each, self_type),
        }
    }

    /// Where there is no syntax, a dot or a `::` before the word is all that speaks against it.
    fn among_tokens(&self, lexed: &Lexed, each: &Match) -> bool {
        let at = each.token;
        if lexed.follows_dot(at) {
            let is_call = lexed.is_kind(at, 1, TokenKind::Open(Delimiter::Paren)) || lexed.precedes_separator(at);
            return self.subject.kind == if is_call { Kind::Method } else { Kind::Field };
        }
        if lexed.precedes_separator(at) && !lexed.is_punct(at, 3, b'<') && !stands_in(PATH, self.subject.kind) {
            return false;
        }
        !lexed.follows_separator(at) || self.subject.kind != Kind::Field && self.has_path(lexed, each, None)
    }

    fn in_string(&self, lexed: &Lexed, each: &Match) -> bool {
        let token = &lexed.tokens[each.token];
        let (before, after) = token.symbol().as_str().split_at((each.range.start - token.start) as usize);
        let after = &after[each.word.as_str().len()..];
        let is_captured = before.ends_with('{') && after.starts_with(['}', ':']) || after.starts_with('$');
        let is_path = before.ends_with(['"', ':']) && after.starts_with(['"', ':']);
        let kind = self.subject.kind;
        is_captured && is_value(kind) && kind != Kind::Function
            || (is_path || is_captured && kind == Kind::Field) && is_helper_argument(lexed, each.token)
    }

    fn has_owner(&self, owner: Owner) -> bool {
        match (owner, self.subject.written_owner) {
            (Owner::Unknown, _) | (_, Owner::Unknown) | (Owner::Nothing, Owner::Nothing) => true,
            (Owner::Type(name), Owner::Type(_)) | (Owner::Trait(name), Owner::Trait(_)) => self.is_owner(name),
            _ => false,
        }
    }

    /// A path reaches a type's own member only through that type, and reaches nothing of the workspace through std.
    fn has_path(&self, lexed: &Lexed, each: &Match, self_type: Option<Symbol>) -> bool {
        let is_own = || self.subject.entity.item().is_some_and(|def| self.db.graph()[def.krate].is_editable());
        let Some(path) = lexed.path_ending_at(each.token) else { return !is_variable(self.subject.kind) };
        match (&path[..], self.subject.written_owner) {
            ([_], _) => self.subject.owner.is_none(),
            _ if is_variable(self.subject.kind) => false,
            ([.., sym::SELF_TYPE, _], Owner::Type(_)) => self_type.is_none_or(|name| self.is_owner(name)),
            ([.., before, _], Owner::Type(_)) if self.subject.kind != Kind::Variant => self.is_owner(*before),
            ([.., sym::SELF_TYPE, _], Owner::Nothing) => false,
            ([sym::STD | sym::CORE | sym::ALLOC, ..], Owner::Nothing | Owner::Type(_)) => !is_own(),
            _ => true,
        }
    }

    fn is_owner(&self, name: Symbol) -> bool {
        let (Owner::Type(own) | Owner::Trait(own)) = self.subject.written_owner else { return true };
        name == own || self.owner_names.get_or_init(|| self.with_aliases(own)).contains(&name)
    }

    fn with_aliases(&self, name: Symbol) -> Vec<Symbol> {
        let outside = self.corpus.outsiders.iter().flat_map(|outsider| &outsider.files);
        let files: Vec<_> = self.corpus.files.iter().chain(outside).map(|path| self.db.file(path)).collect();
        let (mut names, mut read) = (vec![name], 0);
        while read < names.len() {
            let new = names[std::mem::replace(&mut read, names.len())..].to_vec();
            for lexed in files.iter().filter_map(|file| Lexed::if_holding(self.db, *file, &new)) {
                for each in lexed.matches(&new) {
                    let alias = lexed.alias_at(each.token).or_else(|| lexed.type_alias_around(each.token));
                    names.extend(alias.filter(|alias| !names.contains(alias)));
                }
            }
        }
        names
    }
}

/// In an attribute that a macro reads, such as `#[serde(default = "path")]`.
pub(super) fn is_helper_argument(lexed: &Lexed, at: usize) -> bool {
    let Some(meta) = lexed.attribute_around(at).and_then(meta_of) else { return false };
    let is_built_in = |word: &str| ["feature", "doc", "path", "name", "rename", "alias"].contains(&word);
    (meta.name() == sym::CFG_ATTR || !meta.is_inert() && meta.name() != sym::CFG)
        && !is_built_in(lexed.word_beside(at, -2))
        && !lexed.word_beside(at, -2).starts_with("target_")
}

fn is_variable(kind: Kind) -> bool {
    matches!(kind, Kind::Local | Kind::Parameter | Kind::TypeParameter | Kind::ConstParameter)
}

fn is_value(kind: Kind) -> bool {
    matches!(kind, Kind::Local | Kind::Parameter | Kind::Const | Kind::Static | Kind::ConstParameter | Kind::Function)
}

/// Whether a node of this kind could be a twin of the subject, or an impl's version of it.
fn declares(node: SyntaxKind, kind: Kind) -> bool {
    match node {
        FN => matches!(kind, Kind::Function | Kind::Method | Kind::Macro | Kind::Attribute),
        STRUCT | ENUM | UNION | TYPE_ALIAS => matches!(kind, Kind::Struct | Kind::Enum | Kind::Union | Kind::TypeAlias),
        CONST | STATIC => matches!(kind, Kind::Const | Kind::Static),
        TRAIT => kind == Kind::Trait,
        MODULE => kind == Kind::Module,
        VARIANT => kind == Kind::Variant,
        RECORD_FIELD => kind == Kind::Field,
        MACRO_RULES => kind == Kind::Macro,
        TYPE_PARAM => kind == Kind::TypeParameter,
        CONST_PARAM => kind == Kind::ConstParameter,
        _ => true,
    }
}

/// Whether a path that a node of this kind holds could end at a thing of the subject's kind.
fn stands_in(node: SyntaxKind, kind: Kind) -> bool {
    let is_type = matches!(
        kind,
        Kind::Struct | Kind::Enum | Kind::Union | Kind::Trait | Kind::TypeAlias | Kind::TypeParameter | Kind::Primitive
    );
    match node {
        _ if kind == Kind::Field => false,
        MACRO_CALL => kind == Kind::Macro,
        PATH => is_type || matches!(kind, Kind::Module | Kind::Crate),
        PATH_TYPE => is_type || matches!(kind, Kind::Const | Kind::ConstParameter),
        PATH_EXPR => is_value(kind) || matches!(kind, Kind::Method | Kind::Struct | Kind::Variant),
        RECORD_EXPR | RECORD_PAT | TUPLE_STRUCT_PAT | PATH_PAT => {
            is_type || matches!(kind, Kind::Variant | Kind::Const)
        }
        USE_TREE => !is_variable(kind),
        _ => true,
    }
}
