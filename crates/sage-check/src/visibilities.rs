//! The path of a `pub(in …)` or a `pub(super)`, which must name a module around the item.

use sage_ir::attribute::split_attributes;
use sage_ir::code::{NodeSpan, Shape, WrittenVisibility};
use sage_ir::diagnostic::{Diagnostic, DiagnosticKind, NameError, PathError};
use sage_ir::id::DefId;
use sage_ir::tokens::{Anchor, inside, span_of, visible};
use sage_resolve::{
    Db, DefKind, Lookup, Namespace, Visibility, def_info, enclosing_scope, header_of, is_visible, lookup_in,
    lookup_lexical, module_of,
};
use sage_syntax::{Delimiter, Edition, Token, TokenKind, sym};

use crate::{Errors, Subject};

pub(crate) fn check(Subject { db, def, code, .. }: Subject<'_>, errors: &mut Errors) {
    let header = header_of(db, def);
    errors.extend(check_at(db, def, header));
    if let Shape::Struct(fields) = &code.shape {
        for field in fields.list.iter().filter(|field| matches!(field.visibility, WrittenVisibility::Within(_))) {
            errors.extend(check_at(db, def, &header[header.partition_point(|it| it.start < field.span.range.start)..]));
        }
    }
}

/// `tokens` start with an item or a field of `def`.
fn check_at(db: &dyn Db, def: DefId, tokens: &[Token]) -> Option<Diagnostic> {
    let tokens = split_attributes(tokens, false).1;
    let [keyword, group @ ..] = &tokens[tokens.iter().position(|token| !token.is_invisible())?..] else { return None };
    if !keyword.is_word(sym::PUB) || group.first()?.kind != TokenKind::Open(Delimiter::Paren) {
        return None;
    }
    match &visible(inside(group))[..] {
        [first, path @ ..] if first.is_word(sym::IN) => check_path(db, def, path),
        path @ [only] if only.is_word(sym::SUPER) => check_path(db, def, path),
        _ => None,
    }
}

fn check_path(db: &dyn Db, def: DefId, path: &[Token]) -> Option<Diagnostic> {
    let error = |kind: DiagnosticKind, tokens: &[Token]| {
        Some(Diagnostic::new(kind, NodeSpan { expansion: None, range: span_of(tokens) }))
    };
    let (root, first, anchor) = (DefId::root(def.krate), path.first()?, Anchor::of(path));
    let is_relative = first.is_word(sym::SELF) || first.is_word(sym::SUPER);
    if anchor == Anchor::Plain && !is_relative && !first.is_word(sym::CRATE) && first.edition > Edition::E2015 {
        return error(PathError::RelativeVisibility.into(), path);
    }
    let home = module_of(db, enclosing_scope(db, def));
    let mut module = if is_relative { home } else { root };
    for (index, token) in path.iter().filter(|token| token.ident().is_some()).enumerate() {
        let name = token.symbol();
        let found = match name {
            sym::SELF | sym::CRATE => continue,
            sym::SUPER if module.is_root() => return error(PathError::TooManySupers.into(), &[*token]),
            sym::SUPER => {
                module = module_of(db, enclosing_scope(db, module));
                continue;
            }
            _ if index == 0 => lookup_lexical(db, root, name, Namespace::Type),
            _ => lookup_in(db, module, name, Namespace::Type),
        };
        module = match found {
            Lookup::Found(binding) => binding.meaning.def()?,
            Lookup::Missing => return error(NameError::PrefixNotFound { name }.into(), &[*token]),
            Lookup::Unknown(_) => return None,
        };
        if def_info(db, module).kind != DefKind::Module {
            return error(PathError::VisibilityInNonModule { name }.into(), path);
        }
    }
    if is_visible(db, Visibility::Within(module), home) {
        None
    } else {
        error(PathError::VisibilityInNonAncestor.into(), path)
    }
}
