//! A tool's parameters, described once for both its schema and the checking of a call.

use serde_json::{Map, Value, json};

pub struct Parameter {
    pub name: &'static str,
    pub shape: Shape,
    pub is_required: bool,
    description: &'static str,
}

#[derive(Copy, Clone)]
pub enum Shape {
    Text,
    /// A lone string is taken for a list of one.
    Texts,
    Switch,
    Number,
    OneOf(&'static [&'static str]),
}

pub const fn required(name: &'static str, shape: Shape, description: &'static str) -> Parameter {
    Parameter { name, shape, is_required: true, description }
}

pub const fn optional(name: &'static str, shape: Shape, description: &'static str) -> Parameter {
    Parameter { name, shape, is_required: false, description }
}

/// Arguments that fit their parameters.
pub struct Given(Map<String, Value>);

impl Parameter {
    pub fn schema(&self) -> Value {
        let mut schema = match self.shape {
            Shape::Text => json!({"type": "string"}),
            Shape::Texts => json!({"type": "array", "items": {"type": "string"}}),
            Shape::Switch => json!({"type": "boolean"}),
            Shape::Number => json!({"type": "integer", "minimum": 0}),
            Shape::OneOf(words) => json!({"type": "string", "enum": words}),
        };
        schema["description"] = self.description.into();
        schema
    }

    fn check(&self, value: Option<&Value>) -> Result<(), String> {
        let Some(value) = value else {
            return if self.is_required { Err(format!("`{}` is missing", self.name)) } else { Ok(()) };
        };
        let is_list = || value.as_array().is_some_and(|list| list.iter().all(Value::is_string));
        let (fits, wanted) = match self.shape {
            Shape::Text => (value.is_string(), "a string".to_owned()),
            Shape::Texts => (value.is_string() || is_list(), "a list of strings".to_owned()),
            Shape::Switch => (value.is_boolean(), "true or false".to_owned()),
            Shape::Number => (value.is_u64(), "a whole number, 0 or more".to_owned()),
            Shape::OneOf(words) => (words.iter().any(|word| value == word), format!("one of {}", words.join(", "))),
        };
        if fits { Ok(()) } else { Err(format!("`{}` must be {wanted}", self.name)) }
    }
}

impl Given {
    /// An unknown name is refused: a misspelt `workspace` would otherwise get an answer from the wrong one.
    pub fn check(mut arguments: Map<String, Value>, parameters: &[&Parameter]) -> Result<Given, String> {
        arguments.retain(|_, value| !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty()));
        let names: Vec<&str> = parameters.iter().map(|parameter| parameter.name).collect();
        if let Some(unknown) = arguments.keys().find(|name| !names.contains(&name.as_str())) {
            return Err(format!("there is no parameter `{unknown}`; this tool takes {}", names.join(", ")));
        }
        parameters.iter().try_for_each(|parameter| parameter.check(arguments.get(parameter.name)))?;
        Ok(Given(arguments))
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    pub fn texts(&self, name: &str) -> Vec<String> {
        let list = self.0.get(name).map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        list.into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect()
    }

    pub fn switch(&self, name: &str) -> Option<bool> {
        self.0.get(name)?.as_bool()
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.0.get(name)?.as_u64()?.try_into().ok()
    }

    /// The command line's flag of the same name, once for each value that was given.
    pub fn flags(&self, name: &str) -> Vec<String> {
        let flag = name.replace('_', "-");
        match self.0.get(name) {
            None | Some(Value::Bool(false)) => Vec::new(),
            Some(Value::Bool(true)) => vec![format!("--{flag}")],
            Some(Value::Number(number)) => vec![format!("--{flag}={number}")],
            Some(_) => self.texts(name).iter().map(|text| format!("--{flag}={text}")).collect(),
        }
    }
}
