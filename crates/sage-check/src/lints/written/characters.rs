//! What only the text of a file shows: the characters of its comments, literals and identifiers.

use rustc_hash::FxHashSet;
use sage_ir::diagnostic::Edit;
use sage_ir::id::DefId;
use sage_resolve::Db;
use sage_syntax::{Edition, Piece, Symbol, pieces};

use super::crate_level;
use super::nodes::at;
use crate::lints::{Finding, Lint, Reporter, family};

family! {
    enum Characters {
        DirectionInComment => TextDirectionCodepointInComment {
            message("unicode codepoint changing visible direction of text present in comment")
            note("with it, the code on the screen may differ from the code that is compiled")
        }
        DirectionInLiteral { is_doc: bool } => TextDirectionCodepointInLiteral {
            message(
                "unicode codepoint changing visible direction of text present in {}",
                if *is_doc { "doc comment" } else { "literal" }
            )
            note("with it, the code on the screen may differ from the code that is compiled")
        }
        NonAsciiIdentifier => NonAsciiIdents { message("identifier contains non-ASCII characters") }
        UnknownPrefix { prefix: Symbol } => Rust2021PrefixesIncompatibleSyntax {
            message("prefix `{prefix}` is unknown")
            fix(MachineApplicable, "insert whitespace here to avoid this being treated as a prefix in Rust 2021")
        }
    }
}

/// The first byte of each character that changes the direction of text.
const DIRECTION_LEAD: u8 = 0xE2;

pub(super) fn check(db: &dyn Db, module: DefId, text: &str, reporter: &Reporter<'_>) {
    let krate = module.krate;
    let has_directions = text.as_bytes().contains(&DIRECTION_LEAD) && text.contains(changes_direction);
    let wants_identifiers = crate_level::wants(db, krate, Lint::NonAsciiIdents) && !text.is_ascii();
    let wants_prefixes = db.graph()[krate].edition < Edition::E2021
        && crate_level::wants(db, krate, Lint::Rust2021PrefixesIncompatibleSyntax);
    if !has_directions && !wants_identifiers && !wants_prefixes {
        return;
    }
    let mut seen = FxHashSet::default();
    for (piece, range) in pieces(text) {
        let Some(written) = text.get(range.start as usize..range.end as usize) else { continue };
        let span = at(range);
        let finding = match piece {
            Piece::Prefix if wants_prefixes => Finding::new(Characters::UnknownPrefix { prefix: written.into() }, span)
                .with_fix([Edit::after(span, " ")]),
            Piece::Identifier if !written.is_ascii() && seen.insert(written) => {
                Finding::new(Characters::NonAsciiIdentifier, span)
            }
            _ if !has_directions || !written.contains(changes_direction) => continue,
            Piece::Comment => Finding::new(Characters::DirectionInComment, span),
            _ => Finding::new(Characters::DirectionInLiteral { is_doc: piece == Piece::DocComment }, span),
        };
        crate_level::report(db, krate, reporter, finding);
    }
}

fn changes_direction(character: char) -> bool {
    matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}
