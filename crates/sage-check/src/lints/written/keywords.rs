//! Identifiers that a later edition reserves. rustc looks for them before it applies cfgs or expands macros.

use rustc_hash::FxHashMap;
use sage_ir::attribute::attribute_len;
use sage_ir::code::{Code, ExprKind, StatementKind, TypeKind};
use sage_ir::diagnostic::Edit;
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, def_info, header_of, item_of};
use sage_syntax::{Edition, Symbol, Token, TokenKind, sym};

use super::nodes::at;
use crate::lints::{Finding, Lint, Reporter, family};

family! {
    enum Keywords {
        Of2018 { word: Symbol } => KeywordIdents2018 {
            message("`{word}` is a keyword in the 2018 edition")
            fix(MachineApplicable, "you can use a raw identifier to stay compatible")
        }
        Of2024 { word: Symbol } => KeywordIdents2024 {
            message("`{word}` is a keyword in the 2024 edition")
            fix(MachineApplicable, "you can use a raw identifier to stay compatible")
        }
    }
}

/// `code` is none for an item that is not read.
pub(super) fn check(db: &dyn Db, def: DefId, code: Option<&Code>, reporter: &Reporter<'_>) {
    let edition = db.graph()[def.krate].edition;
    let is_wanted = edition < Edition::E2018 && reporter.wants(Lint::KeywordIdents2018)
        || edition < Edition::E2024 && reporter.wants(Lint::KeywordIdents2024);
    if !is_wanted || def_info(db, def).flags.contains(DefFlags::GENERATED) {
        return;
    }
    let kind = def_info(db, def).kind;
    let has_members = matches!(kind, DefKind::Module | DefKind::Impl | DefKind::Trait | DefKind::ExternBlock);
    let body = if has_members { None } else { item_of(db, def).map(|item| item.body(db)) };
    let parts = code.filter(|_| !matches!(kind, DefKind::Macro(_))).map(parts_of);
    for tokens in [header_of(db, def), body.unwrap_or_default()] {
        check_tokens(tokens, parts.as_ref(), reporter);
    }
}

/// What starts at an offset of the item's text.
enum Part {
    /// An item with a check of its own, up to this offset.
    Item(u32),
    /// A macro call, inactive code or the keyword of a trait object, up to this offset. There `dyn` is passed over.
    MayHaveDyn(u32),
}

fn parts_of(code: &Code) -> FxHashMap<u32, Part> {
    let objects = code.types.iter().filter(|(_, ty)| matches!(ty.kind, TypeKind::Dyn(_))).map(|(_, ty)| ty.span);
    let calls = code.macro_calls.iter().map(|(_, call)| call.span);
    let unread = objects.chain(calls).chain(code.inactive.iter().map(|(span, _)| *span));
    let mut parts: FxHashMap<u32, Part> = unread
        .filter(|span| span.expansion.is_none())
        .map(|it| (it.range.start, Part::MayHaveDyn(it.range.end)))
        .collect();
    for (_, expr) in code.exprs.iter() {
        let ExprKind::Block(block) = &expr.kind else { continue };
        for statement in block.statements.iter().filter(|statement| statement.span.expansion.is_none()) {
            if let StatementKind::Item { .. } = statement.kind {
                parts.insert(statement.span.range.start, Part::Item(statement.span.range.end));
            }
        }
    }
    parts
}

/// Without `parts`, any `dyn` may be the keyword.
fn check_tokens(tokens: &[Token], parts: Option<&FxHashMap<u32, Part>>, reporter: &Reporter<'_>) {
    let (mut skipped_to, mut may_have_dyn_to) = (0, if parts.is_some() { 0 } else { u32::MAX });
    for (index, token) in tokens.iter().enumerate() {
        match parts.and_then(|parts| parts.get(&token.start)) {
            Some(Part::Item(end)) => skipped_to = skipped_to.max(*end),
            Some(Part::MayHaveDyn(end)) => may_have_dyn_to = may_have_dyn_to.max(*end),
            None => {}
        }
        if let Some((length, _)) = attribute_len(&tokens[index..]) {
            skipped_to = skipped_to.max(tokens.get(index + length - 1).map_or(0, Token::end));
        }
        let (word, start) = match token.kind {
            _ if token.start < skipped_to || index > 0 && tokens[index - 1].is_punct(b'$') => continue,
            TokenKind::Ident => (token.symbol(), token.start),
            TokenKind::Lifetime => (token.text().trim_start_matches('\'').into(), token.start + 1),
            _ => continue,
        };
        let kind = match word {
            sym::GEN if token.edition < Edition::E2024 => Keywords::Of2024 { word },
            _ if token.edition > Edition::E2015 => continue,
            sym::ASYNC | sym::AWAIT | sym::TRY => Keywords::Of2018 { word },
            sym::DYN if token.start >= may_have_dyn_to => Keywords::Of2018 { word },
            _ => continue,
        };
        let span = at(token.start..token.end());
        reporter.report(Finding::new(kind, span).with_fix([Edit::insert(span, start, "r#")]));
    }
}
