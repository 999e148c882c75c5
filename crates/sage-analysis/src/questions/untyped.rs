//! The expressions whose type Sage does not know: the measure of how well it understands a workspace.

use std::path::PathBuf;

use rustc_hash::FxHashSet;
use sage_ir::code::ExprId;
use sage_ir::id::DefId;
use sage_ir::source::SourceFile;
use sage_resolve::{DefKind, crate_files, def_info, file_defs, nested_defs, node_span, resolved_body};
use sage_types::{display, infer};
use serde::Serialize;

use crate::Session;
use crate::answer::{Error, distinct_by};
use crate::context::Context;
use crate::location::{Generated, Location};
use crate::names::declaration::expression_text;
use crate::names::position::module_in;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Untyped {
    /// How many expressions were looked at, generated ones included.
    pub expressions: usize,
    /// In the order of their places.
    pub unknown: Vec<UntypedExpression>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct UntypedExpression {
    #[serde(flatten)]
    pub location: Location,
    /// The start of its text, on one line.
    pub text: String,
    /// With `{unknown}` for each part that is not known.
    #[serde(rename = "type")]
    pub ty: String,
    pub generated: Vec<Generated>,
}

impl Session {
    /// Infers every body of these files, or with none, of the crates that `cargo check` would compile, and lists the
    /// expressions whose type is unknown, wholly or in part. A file that several crates hold counts once.
    pub fn untyped(&self, files: &[PathBuf]) -> Result<Untyped, Error> {
        self.run(|context| untyped(context, files))?
    }
}

fn untyped(context: Context<'_>, files: &[PathBuf]) -> Result<Untyped, Error> {
    let files = files_to_type(context, files)?;
    let each = context.on_all_cores(&files, |context, (module, file)| untyped_in(context, *module, *file))?;
    let expressions = each.iter().map(|file| file.expressions).sum();
    let mut unknown: Vec<_> = each.into_iter().flat_map(|file| file.unknown).collect();
    unknown.sort_by_cached_key(|each| (each.location.file.clone(), each.location.bytes.start));
    Ok(Untyped { expressions, unknown })
}

fn files_to_type(context: Context<'_>, named: &[PathBuf]) -> Result<Vec<(DefId, SourceFile)>, Error> {
    if !named.is_empty() {
        let with_module = |path: &PathBuf| context.file(path).and_then(|file| Ok((module_in(context, file)?, file)));
        return named.iter().map(|path| with_module(path).map_err(|miss| Error(miss.reason))).collect();
    }
    let mut crates = context.workspace.checked_crates().to_vec();
    context.workspace.prepare(&crates);
    crates.sort_by_key(|id| !context.db.graph()[*id].is_test);
    let files = crates.into_iter().flat_map(|krate| crate_files(context.db, krate));
    Ok(distinct_by(files.map(|(path, module)| (*module, context.db.file(path))).collect(), |(_, file)| *file))
}

fn untyped_in(context: Context<'_>, module: DefId, file: SourceFile) -> Untyped {
    let (db, mut found) = (context.db, Untyped::default());
    let (mut pending, mut seen) = (file_defs(db, module.krate, file), FxHashSet::default());
    while let Some(def) = pending.pop() {
        pending.extend(nested_defs(db, def).into_iter().filter(|nested| seen.insert(*nested)));
        if matches!(def_info(db, def).kind, DefKind::Function | DefKind::Const | DefKind::Static) {
            let body = infer(db, def);
            found.expressions += body.expression_count();
            found.unknown.extend(body.unknown_expressions().filter_map(|expr| untyped_expression(context, def, expr)));
        }
    }
    found
}

fn untyped_expression(context: Context<'_>, body: DefId, expr: ExprId) -> Option<UntypedExpression> {
    let span = node_span(context.db, body, resolved_body(context.db, body).code[expr].span)?;
    let (mut location, generated) = context.provenance(span)?;
    if let Some(outermost) = generated.last().filter(|step| step.call.file != location.file) {
        location = outermost.call.clone();
    }
    let ty = display(context.db, body, infer(context.db, body).expr(expr));
    Some(UntypedExpression { location, text: expression_text(context.db, span), ty, generated })
}
