//! A call of a tool whose arguments fit it.

use rmcp::model::JsonObject;

use super::page::{DEFAULT_LIMIT, Page};
use super::parameters::Given;
use super::tools::Tool;
use crate::cli::Order;

pub struct Call {
    pub given: Given,
    /// The command and its flags.
    flags: Vec<String>,
    operands: Vec<String>,
    has_all_fields: bool,
}

impl Call {
    /// `all_fields` holds where the call does not say.
    pub fn new(tool: &Tool, arguments: JsonObject, all_fields: bool) -> Result<Call, String> {
        let given = Given::check(arguments, &tool.all_parameters())?;
        let (command, flags, operands) = (tool.spell)(&given);
        let operands: Vec<String> = operands.iter().flat_map(|name| given.texts(name)).collect();
        if operands.iter().any(|operand| operand == "-") {
            return Err("`-` stands for standard input, which a tool does not have".to_owned());
        }
        let flags = command.iter().map(ToString::to_string).chain(flags.iter().flat_map(|name| given.flags(name)));
        let has_all_fields = given.switch("all_fields").unwrap_or(all_fields);
        Ok(Call { flags: flags.collect(), operands, given, has_all_fields })
    }

    pub fn writes(&self) -> bool {
        self.given.switch("write") == Some(true)
    }

    pub fn order(&self, with_write: bool) -> Order {
        // `check --fix` writes unless it is told not to.
        let mode = if self.flags.iter().any(|flag| flag == "--fix") {
            (!with_write).then_some("--diff")
        } else {
            with_write.then_some("--write")
        };
        Order {
            flags: self.flags.iter().cloned().chain(mode.map(str::to_owned)).collect(),
            operands: self.operands.clone(),
            stays_home: self.writes(),
            keeps_records: self.has_all_fields,
        }
    }

    pub fn page(&self) -> Page {
        Page {
            offset: self.given.number("offset").unwrap_or(0),
            limit: self.given.number("limit").filter(|limit| *limit > 0).unwrap_or(DEFAULT_LIMIT),
            has_all_fields: self.has_all_fields,
            has_full_docs: self.given.switch("full") == Some(true),
        }
    }
}
