//! The examples in docs. They are not compiled here: each is taken to use whatever its words could name.

use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, def_info, docs, has_unread_docs, inactive_condition};
use sage_syntax::Symbol;

use crate::lines::is_word_character;
use crate::names::entity::{Entity, fields};
use crate::names::text::documentation;

pub(crate) enum Words {
    These(Vec<Symbol>),
    /// The docs come from a file or a macro, or exist only under `cfg(doctest)`.
    Unknown,
}

/// None if the item's docs, and its fields', have no example that rustdoc would compile.
pub(crate) fn words(db: &dyn Db, def: DefId) -> Option<Words> {
    match def_info(db, def).kind {
        DefKind::Inactive => return inactive_condition(db, def)?.contains("doctest").then_some(Words::Unknown),
        DefKind::MacroCall | DefKind::Block => return None,
        _ if has_unread_docs(db, def) => return Some(Words::Unknown),
        _ => {}
    }
    let of_field =
        |field: &sage_ir::code::Field| documentation(db, Entity::Field { owner: def, name: field.name.symbol });
    let texts: Vec<String> = [docs(db, def)].into_iter().chain(fields(db, def).1.iter().map(of_field)).collect();
    let lines: Vec<&str> = texts.iter().flat_map(|text| example_lines(text)).collect();
    let words = lines.iter().flat_map(|line| line.split(|character| !is_word_character(character)));
    (!lines.is_empty()).then(|| Words::These(words.filter(|word| !word.is_empty()).map(Symbol::new).collect()))
}

/// The lines of the code blocks, fenced or indented, that are Rust and not marked `ignore`.
fn example_lines(docs: &str) -> Vec<&str> {
    let (mut lines, mut fence, mut may_indent) = (Vec::new(), None::<(&str, bool)>, true);
    for line in docs.lines() {
        let trimmed = line.trim_start_matches([' ', '\t', '>']);
        let (marks, language) = trimmed.split_at(trimmed.len() - trimmed.trim_start_matches(['`', '~']).len());
        match fence {
            Some((opening, _)) if marks.starts_with(opening) => fence = None,
            Some((_, is_rust)) => lines.extend(is_rust.then_some(line)),
            None if marks.len() >= 3 => fence = Some((marks, is_compiled(language))),
            None if may_indent && (line.starts_with("    ") || line.starts_with('\t')) => lines.push(line),
            None => may_indent = line.trim().is_empty() || line.starts_with('#'),
        }
    }
    lines
}

fn is_compiled(language: &str) -> bool {
    let tags: Vec<&str> = language.split([',', ' ', '\t']).filter(|tag| !tag.is_empty()).collect();
    let is_rust = |tag: &&str| {
        ["rust", "should_panic", "no_run", "compile_fail", "test_harness", "standalone_crate"].contains(tag)
            || tag.starts_with("edition")
            || tag.starts_with("ignore-")
    };
    !tags.contains(&"ignore") && (tags.is_empty() || tags.iter().any(is_rust))
}

/// rustdoc names a test `file - item (line N)`, and splits its filters at spaces. So a filter is one part of that name.
pub(super) fn filter(db: &dyn Db, def: DefId) -> Option<String> {
    let info = def_info(db, def);
    match info.kind {
        DefKind::Inactive | DefKind::Use | DefKind::ExternCrate => None,
        // These are known by their file alone, which for included docs is another.
        DefKind::Impl if has_unread_docs(db, def) => None,
        DefKind::Module if def.is_root() && has_unread_docs(db, def) => None,
        DefKind::Impl => {
            let file = Entity::Def(def).place(db)?.file.path(db);
            Some(file.file_name()?.to_str()?.to_owned())
        }
        DefKind::Module if def.is_root() => Some(db.graph()[def.krate].root_file.file_name()?.to_str()?.to_owned()),
        _ if info.parent.is_some_and(|parent| def_info(db, parent).kind != DefKind::Module) => {
            Some(format!("::{}", info.name))
        }
        _ => Some(info.name.to_string()),
    }
}
