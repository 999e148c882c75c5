//! The derives that are built into the compiler.

mod methods;
mod shape;
mod writer;

use shape::{ParameterKind, Shape, ShapeKind};
use writer::Writer;

use crate::{Entry, Mark, Token, parse};

#[derive(Copy, Clone, PartialEq, Eq)]
enum Trait {
    Clone,
    Copy,
    Debug,
    Default,
    Hash,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
}

/// The one impl that `#[derive(name)]` makes for a struct, enum or union whose `cfg`s are already applied.
///
/// Each token holds its [`crate::Origin`] in `start`. `None` if there is no such derive, or none for this item.
pub fn builtin_derive(name: &str, item: &[Token], core_crate: u32, mark: Mark) -> Option<Vec<Token>> {
    let (derived, path) = match name {
        "Clone" => (Trait::Clone, "$::clone::Clone"),
        "Copy" => (Trait::Copy, COPY),
        "Debug" => (Trait::Debug, "$::fmt::Debug"),
        "Default" => (Trait::Default, "$::default::Default"),
        "Hash" => (Trait::Hash, "$::hash::Hash"),
        "PartialEq" => (Trait::PartialEq, "$::cmp::PartialEq"),
        "Eq" => (Trait::Eq, "$::cmp::Eq"),
        "PartialOrd" => (Trait::PartialOrd, "$::cmp::PartialOrd"),
        "Ord" => (Trait::Ord, "$::cmp::Ord"),
        _ => return None,
    };
    let tree = parse(item, Entry::Items);
    let shape = Shape::of(tree.root().children().next()?, item)?;
    if shape.kind == ShapeKind::Union && !matches!(derived, Trait::Clone | Trait::Copy | Trait::Eq) {
        return None;
    }
    let mut writer = Writer::new(item, core_crate, mark);
    header(&mut writer, &shape, path, added_bounds(&shape, derived, path).as_deref());
    writer.code("{");
    methods::write(&mut writer, &shape, derived)?;
    writer.code("}");
    Some(writer.finish())
}

const COPY: &str = "$::marker::Copy";

/// What each type parameter, and each associated type of one, must implement.
fn added_bounds(shape: &Shape, derived: Trait, path: &str) -> Option<String> {
    let copies_fields = shape.is_packed || (shape.kind == ShapeKind::Union && derived == Trait::Clone);
    match derived {
        // The default variant has no fields.
        Trait::Default if shape.kind == ShapeKind::Enum => None,
        Trait::Default | Trait::Copy => Some(path.to_owned()),
        _ if copies_fields => Some(format!("{path} + {COPY}")),
        _ => Some(path.to_owned()),
    }
}

fn header(writer: &mut Writer<'_>, shape: &Shape, path: &str, bounds: Option<&str>) {
    let separator = |index: usize| if index == 0 { "<" } else { "," };
    let close = if shape.parameters.is_empty() { "" } else { ">" };
    writer.code("#[automatically_derived] impl");
    for (index, parameter) in shape.parameters.iter().enumerate() {
        writer.code(separator(index)).code(if parameter.kind == ParameterKind::Const { "const" } else { "" });
        writer.copy_token(parameter.name);
        let added = bounds.filter(|_| parameter.kind == ParameterKind::Type);
        if let Some(added) = added {
            writer.code(":").code(added);
        }
        if !parameter.after_colon.is_empty() {
            writer.code(if added.is_some() { "+" } else { ":" }).copy(parameter.after_colon.clone());
        }
    }
    writer.code(close).code(path).code("for").copy_token(shape.name);
    for (index, parameter) in shape.parameters.iter().enumerate() {
        writer.code(separator(index)).copy_token(parameter.name);
    }
    writer.code(close);

    let written = shape.predicates.iter().map(|predicate| (predicate, None));
    let added = shape.projections.iter().filter(|_| bounds.is_some()).map(|projection| (projection, bounds));
    for (index, (tokens, bounds)) in written.chain(added).enumerate() {
        writer.code(if index == 0 { "where" } else { "," }).copy(tokens.clone());
        if let Some(bounds) = bounds {
            writer.code(":").code(bounds);
        }
    }
}
