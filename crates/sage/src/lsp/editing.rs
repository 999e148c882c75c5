//! Requests that are answered with edits.

use lsp_server::ErrorCode;
use sage_analysis::{FileEdit, FileMove, RenameOptions};
use serde_json::{Map, Value, json};

use super::client::{Reply, error};
use super::question::{Question, certain, parameter};
use super::uses::{name_some, tell_uncertain};

pub fn format(question: &mut Question<'_>) -> Reply {
    Ok(certain(question.session.format(question.file))?.iter().map(|edit| question.replacement(edit)).collect())
}

pub fn prepare_rename(question: &mut Question<'_>) -> Reply {
    Ok(json!(certain(question.session.name_at(&question.target()?))?.first().map(|name| question.range(name))))
}

pub fn rename(question: &mut Question<'_>) -> Reply {
    let refuse = |reason: &str| error(ErrorCode::RequestFailed, reason);
    let mut options = RenameOptions::default();
    options.uncertain = question.settings.on_uncertain();
    let answer = question.session.rename(&question.target()?, parameter(question.params, "/newName")?, &options);
    let rename = answer.results.first().ok_or_else(|| refuse(answer.reason.as_deref().unwrap_or_default()))?;
    if let Some(reason) = &rename.blocked {
        let remedy = "Set `sage.renameUncertain` to `include` or `skip`";
        return Err(refuse(&format!("{reason}: {}. {remedy}", name_some(&rename.uncertain))));
    }
    let can_move = question.abilities.versioned_edits && question.abilities.renames_files;
    if !rename.moves.is_empty() && !can_move {
        return Err(refuse("the module's file must move, which this editor cannot do: use `sage rename --write`"));
    }
    tell_uncertain(question, &rename.uncertain);
    let uri = |file: &std::path::Path| question.documents.uri(&question.folder.join(file));
    let edits =
        |file: &FileEdit| file.edits.iter().map(|edit| question.edit(&edit.location, &edit.new)).collect::<Value>();
    if !question.abilities.versioned_edits {
        return Ok(
            json!({"changes": rename.files.iter().map(|file| (uri(&file.file), edits(file))).collect::<Map<_, _>>()}),
        );
    }
    let edited = rename.files.iter().map(|file| {
        let version = question.documents.version(&question.folder.join(&file.file));
        json!({"textDocument": {"uri": uri(&file.file), "version": version}, "edits": edits(file)})
    });
    let moved = |moved: &FileMove| json!({"kind": "rename", "oldUri": uri(&moved.from), "newUri": uri(&moved.to)});
    Ok(json!({"documentChanges": edited.chain(rename.moves.iter().map(moved)).collect::<Value>()}))
}
