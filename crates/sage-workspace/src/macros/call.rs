//! A call and what came of it, in a form that can be stored and made again by another process.

use sage_ir::host::{MacroKind, ProcMacroCall, ProcMacroError};
use sage_ir::id::CrateId;
use sage_syntax::{Mark, Symbol, Token};
use serde::{Deserialize, Serialize};

use super::positions::{Answer, Oracle, Question};
use super::reads::Reads;

/// The fields are those of [`ProcMacroCall`].
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Call {
    pub provider: CrateId,
    pub caller: CrateId,
    pub name: Symbol,
    pub kind: MacroKind,
    pub tokens: Vec<Token>,
    pub argument_count: usize,
    pub mark: Mark,
    pub site_mark: Mark,
}

pub(super) type Output = Result<Vec<Token>, ProcMacroError>;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Expansion {
    pub output: Output,
    pub reads: Reads,
    pub answers: Answers,
    /// Whether the same call gave something else the second time, as with a macro that counts its calls.
    pub is_unrepeatable: bool,
}

/// What a macro was told about positions.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Answers(pub Vec<(Question, Answer)>);

impl Call {
    pub fn new(call: &ProcMacroCall<'_>) -> Call {
        Call {
            provider: call.provider.id,
            caller: call.caller.id,
            name: call.name,
            kind: call.kind,
            tokens: call.tokens.to_vec(),
            argument_count: call.argument_count,
            mark: call.mark,
            site_mark: call.site_mark,
        }
    }
}

impl Expansion {
    /// One that rests on nothing but its call.
    pub fn pure(output: Output) -> Expansion {
        Expansion { output, reads: Reads::default(), answers: Answers::default(), is_unrepeatable: false }
    }

    pub fn is_pure(&self) -> bool {
        self.reads.is_empty() && self.answers.0.is_empty() && !self.is_unrepeatable
    }

    pub fn is_transient(&self) -> bool {
        self.output.as_ref().is_err_and(ProcMacroError::is_transient)
    }
}

impl Answers {
    pub fn get(&self, question: Question) -> Option<Answer> {
        self.0.iter().find(|(asked, _)| *asked == question).map(|(_, answer)| answer.clone())
    }

    pub fn hold(&self, oracle: Oracle<'_>) -> bool {
        self.0.iter().all(|(question, answer)| oracle(*question).as_ref() == Some(answer))
    }
}
