//! What a `proc-macro` crate may export, and in what form.

use serde::{Deserialize, Serialize};

use super::words::{Wording, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MacroCrateError {
    OtherExport,
    PrivateMacro,
    MacroBelowRoot,
    Signature { inputs: usize },
}

codes! {
    MacroCrateError: "The exports of a `proc-macro` crate";
    _ => none,
}

impl MacroCrateError {
    pub(super) fn wording(&self) -> Wording {
        match self {
            MacroCrateError::OtherExport => said("a `proc-macro` crate can export nothing but its proc macros"),
            MacroCrateError::PrivateMacro => said("the function of a proc macro must be `pub`"),
            MacroCrateError::MacroBelowRoot => said("the function of a proc macro must be in the root of the crate"),
            MacroCrateError::Signature { inputs } => said("proc macro has incorrect signature")
                .labelled(format!("expected `fn({}) -> TokenStream`", vec!["TokenStream"; *inputs].join(", "))),
        }
    }
}
