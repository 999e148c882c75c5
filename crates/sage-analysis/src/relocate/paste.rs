//! Makes a planned move: the edits in place, the new modules, the cut and the paste, and then the destination's imports.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sage_ir::item::ItemKind;
use sage_resolve::{join, relative, spell_path};
use sage_syntax::{Edition, Symbol, lex, string_literal, string_value};

use super::Move;
use super::pieces::Piece;
use super::plan::Plan;
use super::visibility::Scope;
use crate::answer::{Miss, Outcome};
use crate::edit::draft::{Draft, Layer, Part};
use crate::edit::import_list::{ImportList, Position};
use crate::edit::imports::{Import, ImportPlace};
use crate::edit::revision::Revision;
use crate::names::gates::{Gates, attribute, either, gates_among};
use crate::traced::Spot;
use crate::views::Views;
use crate::written::items::WrittenItem;

pub(super) fn apply(views: &Views<'_>, whole: &Move, mut plan: Plan, revision: &mut Revision) -> Outcome<()> {
    let (destination, mut draft) = (&whole.destination, std::mem::take(&mut plan.draft));
    plan.visibilities.add_to(&mut draft);
    // A new module exists only where all that moves into it does.
    let shared = whole.pieces.iter().map(|it| &it.gates - &it.own_gates).reduce(|all, next| &all & &next);
    let new_gates =
        if destination.new.is_empty() { Gates::new() } else { &shared.unwrap_or_default() - &destination.gates };
    let (gates, mut own) = (&destination.gates | &new_gates, Vec::new());
    for ((place, import), users) in &plan.imports {
        let is_named_too = import.alias.as_deref() == Some("_")
            && plan.imports.contains_key(&(place.clone(), Import { alias: None, ..import.clone() }));
        let users = users.iter().map(|user| if place.is_none() { user - &gates } else { user.clone() }).collect();
        let import = Import { attributes: Vec::from_iter(attribute(&either(&users))), ..import.clone() };
        match place {
            _ if is_named_too => {}
            Some(place) => draft.imports.add(place.clone(), import),
            None => own.push(import),
        }
    }

    let text = views.text(destination.place.file()).unwrap_or_default();
    let tokens = lex(text.as_str(), Edition::E2021).tokens;
    let list = ImportList::at(text.as_str(), &WrittenItem::among(&tokens), &destination.place);
    let list = list.ok_or_else(|| Miss::none("Sage cannot find the end of that module in the text"))?;
    let place = match destination.new.last() {
        None => {
            let position = match &whole.pieces[..] {
                [module] if !module.files.is_empty() => among_modules(&list, whole.targets[0].sought.name),
                _ => end_of(&list),
            };
            let (offset, before, after) = list.opening(position);
            let shares_line = before == " " || after == " ";
            let indentation = if shares_line { String::new() } else { list.indentation() };
            let parts =
                [vec![Part::Text(before.to_owned())], pasted(whole, &gates, &indentation), vec![Part::Text(after)]];
            draft.insert(&Spot { file: destination.place.file().clone(), offset }, Layer::Beside, parts.concat());
            destination.place.clone()
        }
        Some((_, file)) => {
            declare_modules(whole, &plan, &list, &new_gates, &mut draft);
            let parts = [pasted(whole, &gates, ""), vec![Part::Text("\n".to_owned())]].concat();
            draft.insert(&Spot { file: file.as_path().into(), offset: 0 }, Layer::Beside, parts);
            ImportPlace::File(file.as_path().into())
        }
    };
    for piece in &whole.pieces {
        draft.cut(&piece.text.file, piece.text.range.clone());
        draft.moves.extend(piece.moves.iter().cloned());
    }
    for piece in &whole.pieces {
        keep_included_files(views, piece, place.file(), &mut draft);
    }
    revision.apply(draft, views)?;

    let place = match place {
        ImportPlace::Module(name) => {
            let offset = revision.text(&name.file, views).and_then(|text| text.offset_of(&name));
            ImportPlace::Module(name.at(offset.unwrap_or(name.offset)))
        }
        place => place,
    };
    let mut draft = Draft::default();
    own.into_iter().for_each(|import| draft.imports.add(place.clone(), import));
    revision.apply(draft, views)
}

/// After the last item, but before a module of tests.
fn end_of(list: &ImportList<'_>) -> Position {
    let is_tests = |item: &&WrittenItem<'_>| {
        item.kind == ItemKind::Module && gates_among(item.header).iter().any(|it| it.contains("test"))
    };
    let kept = list.items().len() - list.items().iter().rev().take_while(is_tests).count();
    match kept.checked_sub(1) {
        Some(last) => Position { item: Some(last), is_after: true, is_apart: true },
        None => Position { item: list.items().first().map(|_| 0), is_after: false, is_apart: true },
    }
}

/// `gates` are those that the destination gives all its items.
fn pasted(whole: &Move, gates: &Gates, indentation: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    for piece in &whole.pieces {
        let line = |text: String| format!("{indentation}{text}\n");
        let gate = attribute(&(&(&piece.gates - &piece.own_gates) - gates)).map(line).unwrap_or_default();
        parts.push(Part::Text(format!("{}{gate}{indentation}", if parts.is_empty() { "" } else { "\n\n" })));
        parts.push(Part::Item {
            file: piece.text.file.clone(),
            range: piece.text.range.clone(),
            indentation: indentation.to_owned(),
        });
        if let Some(name) = &piece.macro_name {
            let gate = attribute(&(&piece.gates - gates)).map(line).unwrap_or_default();
            parts.push(Part::Text(format!("\n{gate}{indentation}pub(crate) use {name};")));
        }
    }
    parts
}

fn declare_modules(whole: &Move, plan: &Plan, parent: &ImportList<'_>, gates: &Gates, draft: &mut Draft) {
    let destination = &whole.destination;
    let depth = destination.path.names.len() - destination.new.len();
    let declaration = |at: usize, name: Symbol| {
        let module = destination.path.up_to(depth + at);
        let scope = plan.new_modules.iter().fold(Scope::Within(module.clone()), |all, user| all.or(user));
        format!("{}mod {};", scope.spelled(&module), spell_path(&[name], Edition::E2024))
    };
    for (at, (_, file)) in destination.new.iter().enumerate() {
        let file: Arc<Path> = file.as_path().into();
        draft.new_files.insert(file.clone());
        if let Some((child, _)) = destination.new.get(at + 1) {
            draft.insert(
                &Spot { file, offset: 0 },
                Layer::Beside,
                vec![Part::Text(declaration(at + 1, *child) + "\n")],
            );
        }
    }
    let name = destination.new[0].0;
    let position = among_modules(parent, name);
    let ((offset, before, after), indentation) = (parent.opening(position), parent.indentation());
    let gate = attribute(gates).map_or(String::new(), |it| format!("{indentation}{it}\n"));
    let text = format!("{before}{gate}{indentation}{}{after}", declaration(0, name));
    draft.insert(&Spot { file: destination.place.file().clone(), offset }, Layer::Beside, vec![Part::Text(text)]);
}

/// Among the `mod` declarations of a list, after any item that brings macros.
fn among_modules(list: &ImportList<'_>, name: Symbol) -> Position {
    let items = list.items();
    let has_macros = |item: &WrittenItem<'_>| {
        item.kind == ItemKind::MacroRules || item.attributes().any(|it| it.name().as_str() == "macro_use")
    };
    let first = items.iter().rposition(has_macros).map_or(0, |last| last + 1);
    let is_plain = |item: &WrittenItem<'_>| {
        item.kind == ItemKind::Module && item.body.len() < 2 && gates_among(item.header).is_empty()
    };
    let siblings: Vec<usize> = (first..items.len()).filter(|at| is_plain(&items[*at])).collect();
    let earlier = siblings.iter().rfind(|at| items[**at].name().is_some_and(|it| it.symbol() < name));
    match (earlier, siblings.first(), first.checked_sub(1)) {
        (Some(&at), ..) => Position { item: Some(at), is_after: true, is_apart: false },
        (_, Some(&at), _) => Position { item: Some(at), is_after: false, is_apart: false },
        (.., Some(at)) => Position { item: Some(at), is_after: true, is_apart: true },
        _ => Position { item: items.first().map(|_| 0), is_after: false, is_apart: true },
    }
}

/// The path in an `include_str!` counts from the file that it is written in.
fn keep_included_files(views: &Views<'_>, piece: &Piece, destination: &Path, draft: &mut Draft) {
    let after = |path: &Path, draft: &Draft| draft.moves.get(path).cloned().unwrap_or_else(|| path.to_owned());
    let files: BTreeSet<&Path> = piece.files.iter().map(PathBuf::as_path).chain([&*piece.text.file]).collect();
    for file in files.into_iter().map(Arc::<Path>::from) {
        let new_file = if file == piece.text.file { destination.to_owned() } else { after(&file, draft) };
        let tokens = lex(views.text(&file).unwrap_or_default().as_str(), Edition::E2021).tokens;
        for call in tokens.windows(4).filter(|it| {
            ["include", "include_str", "include_bytes"].contains(&it[0].symbol().as_str()) && it[1].is_punct(b'!')
        }) {
            let spot = Spot { file: file.clone(), offset: call[3].start };
            let Some(old) = string_value(&call[3]).filter(|it| piece.holds(&spot) && Path::new(it).is_relative())
            else {
                continue;
            };
            let (Some(from), Some(to)) = (file.parent(), new_file.parent()) else { continue };
            let included = after(&join(from, old.as_ref()), draft);
            if join(to, old.as_ref()) != included {
                let steps: Vec<_> =
                    relative(to, &included).iter().map(|step| step.to_string_lossy().into_owned()).collect();
                draft.replace(&spot, call[3].width(), string_literal(&steps.join("/")).as_str());
            }
        }
    }
}
