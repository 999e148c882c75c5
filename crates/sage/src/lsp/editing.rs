//! Requests that are answered with edits.

use super::client::Reply;
use super::question::{Question, certain};

pub fn format(question: &mut Question<'_>) -> Reply {
    Ok(certain(question.session.format(question.file))?.iter().map(|edit| question.replacement(edit)).collect())
}
