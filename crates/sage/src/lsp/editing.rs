//! Requests that are answered with edits.

use lsp_server::{ErrorCode, ResponseError};
use sage_analysis::{FileEdit, FileMove, Patch, RenameOptions};
use serde_json::{Map, Value, json};

use super::client::{Reply, error};
use super::question::{Question, certain, parameter};
use super::uses::{name_some, tell_uncertain};

/// Each with its title.
pub const SOURCE_ACTIONS: [(&str, &str); 2] =
    [("source.organizeImports", "Organise imports"), ("source.fixAll", "Apply the fixes that are certain")];

pub fn format(question: &mut Question<'_>) -> Reply {
    Ok(certain(question.session.format(question.file))?.iter().map(|edit| question.replacement(edit)).collect())
}

pub fn prepare_rename(question: &mut Question<'_>) -> Reply {
    Ok(json!(certain(question.session.name_at(&question.target()?))?.first().map(|name| question.range(name))))
}

pub fn rename(question: &mut Question<'_>) -> Reply {
    let mut options = RenameOptions::default();
    options.uncertain = question.settings.on_uncertain();
    let answer = question.session.rename(&question.target()?, parameter(question.params, "/newName")?, &options);
    let rename = answer.results.first().ok_or_else(|| refuse(answer.reason.as_deref().unwrap_or_default()))?;
    if let Some(reason) = &rename.blocked {
        let remedy = "Set `sage.renameUncertain` to `include` or `skip`";
        return Err(refuse(&format!("{reason}: {}. {remedy}", name_some(&rename.uncertain))));
    }
    let edit = workspace_edit(question, &rename.patch())?;
    tell_uncertain(question, &rename.uncertain);
    Ok(edit)
}

/// The actions on a whole file that the client has asked for. One that can ask for an edit later gets all, without theirs.
pub fn source_actions(question: &mut Question<'_>) -> Result<Vec<Value>, ResponseError> {
    let only: Option<Vec<&str>> = parameter(question.params, "/context/only")?;
    let is_asked_for = |kind: &str| only.iter().flatten().any(|it| format!("{kind}.").starts_with(&format!("{it}.")));
    let mut actions = Vec::new();
    for (kind, title) in SOURCE_ACTIONS {
        let action = json!({"title": title, "kind": kind, "data": {"uri": question.params["textDocument"]["uri"]}});
        if question.abilities.resolves_actions && (only.is_none() || is_asked_for(kind)) {
            actions.push(action);
        } else if is_asked_for(kind) {
            actions.extend(with_edit(question, action).ok());
        }
    }
    Ok(actions)
}

pub fn resolve_action(question: &mut Question<'_>) -> Reply {
    with_edit(question, question.params.clone())
}

fn with_edit(question: &Question<'_>, mut action: Value) -> Reply {
    let answer = if action["kind"] == SOURCE_ACTIONS[0].0 {
        question.session.organise_imports(question.file)
    } else {
        question.session.fix(&[question.file.to_owned()])
    };
    let change = answer.results.first().ok_or_else(|| refuse(answer.reason.as_deref().unwrap_or_default()))?;
    action["edit"] = workspace_edit(question, &change.patch)?;
    Ok(action)
}

fn workspace_edit(question: &Question<'_>, patch: &Patch) -> Reply {
    let can_move = question.abilities.versioned_edits && question.abilities.renames_files;
    if !patch.moves.is_empty() && !can_move {
        return Err(refuse("the module's file must move, which this editor cannot do: use `sage rename --write`"));
    }
    let uri = |file: &std::path::Path| question.documents.uri(&question.folder.join(file));
    let edits =
        |file: &FileEdit| file.edits.iter().map(|edit| question.edit(&edit.location, &edit.new)).collect::<Value>();
    if !question.abilities.versioned_edits {
        return Ok(
            json!({"changes": patch.files.iter().map(|file| (uri(&file.file), edits(file))).collect::<Map<_, _>>()}),
        );
    }
    let edited = patch.files.iter().map(|file| {
        let version = question.documents.version(&question.folder.join(&file.file));
        json!({"textDocument": {"uri": uri(&file.file), "version": version}, "edits": edits(file)})
    });
    let moved = |moved: &FileMove| json!({"kind": "rename", "oldUri": uri(&moved.from), "newUri": uri(&moved.to)});
    Ok(json!({"documentChanges": edited.chain(patch.moves.iter().map(moved)).collect::<Value>()}))
}

fn refuse(reason: &str) -> ResponseError {
    error(ErrorCode::RequestFailed, reason)
}
