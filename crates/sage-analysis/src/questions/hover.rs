//! What a name or an expression is.

use std::fmt;

use sage_ir::id::DefId;
use sage_resolve::{DefKind, def_info, module_of, node_span, resolved_body};
use sage_types::infer;
use serde::Serialize;

use crate::answer::{Answer, Outcome};
use crate::context::Context;
use crate::lines::{Lines, word_at};
use crate::location::{Generated, Location};
use crate::names::declaration::{documentation, expression_text, signature};
use crate::names::entity::{Entity, Kind};
use crate::names::meaning::Named;
use crate::names::path::path_of;
use crate::names::position::expression_at;
use crate::names::typed::{self, Typed};
use crate::target::as_position;
use crate::target::{Form, Spot, offsets_of, resolve_target};
use crate::{Session, Target};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Hover {
    /// The definition, or the expression itself. A primitive type has none.
    #[serde(flatten)]
    pub location: Option<Location>,
    /// For an expression, the start of its text.
    pub name: String,
    pub kind: Kind,
    pub path: String,
    /// The declaration as it is written, without its body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
    /// Of a variable, an expression, or a field or constant where it is used. What is not known is `{unknown}`.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub ty: Option<String>,
    /// A generic function's signature where it is used, with its generic arguments filled in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<String>,
    /// What a closure or an async block takes from the code around it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub captures: Vec<Capture>,
    /// Markdown, in full.
    pub docs: String,
    /// The module around the place that was asked about; for a path, around the definition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
    /// Likewise the item around it, if it is not directly in the module.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<String>,
    /// The expansions that it came out of, innermost first.
    pub generated: Vec<Generated>,
}

/// It displays as `self.name by shared reference`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Capture {
    /// A variable, or a part of one.
    pub place: String,
    pub by: CaptureMode,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CaptureMode {
    SharedReference,
    MutableReference,
    Value,
}

impl fmt::Display for Capture {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mode = match self.by {
            CaptureMode::SharedReference => "shared reference",
            CaptureMode::MutableReference => "mutable reference",
            CaptureMode::Value => "value",
        };
        write!(formatter, "{} by {mode}", self.place)
    }
}

impl Session {
    /// The kind, path, signature or type, and docs of the target. At a position that holds no name, the type of the
    /// innermost expression around it.
    pub fn hover(&self, target: &Target) -> Answer<Hover> {
        self.answer(|context| hover(context, target))
    }
}

fn hover(context: Context<'_>, target: &Target) -> Outcome<Vec<Hover>> {
    let names = resolve_target(context, target);
    let expression = match &as_position(context, target).form {
        Form::InFile(path, spot @ Spot::Position { .. }) => {
            let file = context.file(path)?;
            let offset = offsets_of(context, file, spot)?[0];
            let lacks_name = names.as_ref().is_err_and(|miss| miss.status == crate::Status::None);
            let is_punctuation = word_at(Lines::of(context.db, file).text, offset).is_none();
            if lacks_name || is_punctuation { expression_at(context, file, offset)? } else { None }
        }
        _ => None,
    };
    match expression.and_then(|(body, expr)| hover_expression(context, body, expr)) {
        Some(hover) => Ok(vec![hover]),
        None => Ok(names?.into_iter().map(|named| hover_name(context, named)).collect()),
    }
}

fn hover_name(context: Context<'_>, named: Named) -> Hover {
    let (db, entity) = (context.db, named.entity);
    let (location, generated) = entity.name_span(db).and_then(|span| context.provenance(span)).unzip();
    let around = match (named.occurrence.map(|occurrence| occurrence.body).or(entity.item()), entity) {
        (Some(item), Entity::Def(def)) if item == def => def_info(db, def).parent,
        (item, _) => item,
    };
    let (module, item) = around.map(|def| module_and_item(context, def)).unzip();
    if let Entity::Local { body, .. } = entity {
        context.note_limit(body, infer(db, body).limit);
    }
    let ty = typed::type_of_value(db, named);
    Hover {
        location,
        name: entity.name(db).to_string(),
        kind: entity.kind(db),
        path: path_of(db, entity),
        signature: signature(db, entity),
        ty: ty.map(|ty| ty.shown(db)),
        captures: ty.map(|ty| captures_of(context, ty)).unwrap_or_default(),
        instance: typed::instance(db, named),
        docs: documentation(db, entity),
        module,
        item: item.flatten(),
        generated: generated.unwrap_or_default(),
    }
}

fn hover_expression(context: Context<'_>, body: DefId, expr: sage_ir::code::ExprId) -> Option<Hover> {
    let span = node_span(context.db, body, resolved_body(context.db, body).code[expr].span)?;
    let name = expression_text(context.db, span);
    let (module, item) = module_and_item(context, body);
    context.note_limit(body, infer(context.db, body).limit);
    let ty = Typed { ty: infer(context.db, body).expr(expr), within: body };
    Some(Hover {
        location: context.provenance(span).map(|(location, _)| location),
        path: name.clone(),
        name,
        kind: Kind::Expression,
        signature: None,
        ty: Some(ty.shown(context.db)),
        captures: captures_of(context, ty),
        instance: None,
        docs: String::new(),
        module: Some(module),
        item,
        generated: Vec::new(),
    })
}

pub(super) fn captures_of(context: Context<'_>, ty: Typed) -> Vec<Capture> {
    let describe = |captured: &sage_mir::Captured| Capture {
        place: captured.place.clone(),
        by: match captured.mode {
            sage_mir::CaptureMode::Shared => CaptureMode::SharedReference,
            sage_mir::CaptureMode::Unique | sage_mir::CaptureMode::Mutable => CaptureMode::MutableReference,
            sage_mir::CaptureMode::Value => CaptureMode::Value,
        },
    };
    ty.closure(context.db).into_iter().flat_map(|closure| &closure.captures).map(describe).collect()
}

fn module_and_item(context: Context<'_>, def: DefId) -> (String, Option<String>) {
    let path = |def| path_of(context.db, Entity::Def(def));
    let has_path = !matches!(
        def_info(context.db, def).kind,
        DefKind::Module | DefKind::Use | DefKind::ExternCrate | DefKind::MacroCall
    );
    (path(module_of(context.db, def)), has_path.then(|| path(def)))
}
