//! From a name to other places.

use sage_analysis::{Answer, Definition, Session, Target};

use super::client::Reply;
use super::question::Question;

pub fn definition(question: &mut Question<'_>) -> Reply {
    let found = question.explained(question.session.definition_locations(&question.target()?));
    Ok(found.iter().map(|location| question.location(location)).collect())
}

pub fn declaration(question: &mut Question<'_>) -> Reply {
    jump(question, Session::declaration)
}

pub fn type_definition(question: &mut Question<'_>) -> Reply {
    jump(question, Session::type_definition)
}

fn jump(question: &Question<'_>, ask: fn(&Session, &Target) -> Answer<Definition>) -> Reply {
    let found = question.explained(ask(question.session, &question.target()?));
    Ok(found.iter().map(|definition| question.location(&definition.location)).collect())
}
