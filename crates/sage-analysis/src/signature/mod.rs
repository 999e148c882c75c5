//! Adds, removes and reorders a function's parameters: in its declaration, in a trait's impls, and in its [`calls`].

mod calls;
mod effects;
mod request;

use sage_ir::code::{PatId, PatKind, Shape};
use sage_ir::id::DefId;
use sage_resolve::{Db, resolved_body};
use sage_syntax::Symbol;

use self::calls::Edits;
pub use self::request::{NewParameter, SignatureChange};
use crate::answer::{Answer, Miss, Outcome};
use crate::edit::items::is_linked;
use crate::edit::refactoring::{EditOptions, Refactoring, check_editable, one_meaning};
use crate::edit::revision::Revision;
use crate::names::entity::{Entity, Kind};
use crate::names::path::path_of;
use crate::trial::remedies::merged;
use crate::trial::remedies::{EFFORTS, remedies};
use crate::trial::{Extent, Trial};
use crate::uses::subject::{Reach, declared_in_trait};
use crate::views::survey::{Sought, Survey};
use crate::views::{HOME, Views};
use crate::{Session, Target};

/// A new type may need an import, and a method in a new value another after it.
const IMPORT_ROUNDS: usize = 4;

/// One parameter of the new list, not counting `self`.
#[derive(Copy, Clone)]
enum Slot<'a> {
    /// By its position in the old list.
    Old(usize),
    New(&'a NewParameter),
}

impl Session {
    /// Works out the edits that change the target's parameters, and changes no file. The answer has one result, or the
    /// reason for a refusal. The result is blocked where an argument may have an effect that would be lost or reordered, and
    /// where the function is used as a value.
    pub fn change_signature(
        &self,
        target: &Target,
        change: &SignatureChange,
        options: &EditOptions,
    ) -> Answer<Refactoring> {
        self.change(|views| change_signature(views, target, change, options))
    }
}

fn change_signature(
    views: &mut Views<'_>,
    target: &Target,
    change: &SignatureChange,
    options: &EditOptions,
) -> Outcome<Refactoring> {
    let (sought, names, path) = views.run(HOME, |context| {
        let (db, entity) = (context.db, one_meaning(context, target)?.entity);
        let path = path_of(db, entity);
        let (Entity::Def(def), Kind::Function | Kind::Method) = (entity, entity.kind(db)) else {
            return Err(Miss::none(format!("`{path}` is not a function")));
        };
        check_editable(context, declared_in_trait(db, entity).unwrap_or(entity))?;
        if is_linked(db, entity) {
            return Err(Miss::none(format!("`{path}` is known to the linker, which does not check its callers")));
        }
        Ok((Sought::new(context, entity, true)?, parameter_names(db, def), path))
    })?;
    let slots = change.slots(&names)?;
    let survey = Survey::of(views, sought)?;
    if let Some(blocked) = Refactoring::if_uncertain(views, [&survey], options)? {
        return Ok(blocked);
    }
    let mut edits = Edits::new(&slots, names.len());
    for look in &survey.looks {
        let (is_example, unresolved) =
            (!views[look.view].examples.is_empty(), survey.leading().filter(|it| it.view == look.view));
        let unresolved: Vec<_> = unresolved.map(|open| (open.spot.clone(), open.length)).collect();
        views.run_with(look.view, &mut edits, |context, edits| edits.add(context.db, look, &unresolved, is_example))?;
    }
    edits.obstacles.retain(|(spot, ..)| views.example_in(&spot.file).is_none_or(|example| example.must_compile));
    if !edits.obstacles.is_empty() {
        return Refactoring::blocked(
            views,
            format!("not every use of `{path}` can be changed safely"),
            edits.obstacles,
        );
    }

    let mut revision = Revision::default();
    revision.apply(edits.draft, views)?;
    let extent = if matches!(survey.sought.reach, Reach::Everywhere) { Extent::Dependents } else { Extent::Crates };
    let mut trial = Trial::of(views, revision, extent, Default::default())?;
    import_for_new_text(&mut trial)?;
    trial.remove_newly_unused_imports()?;
    trial.mend_links([])?;
    let touched = change.add.iter().map(|it| it.name.as_str()).chain(change.remove.iter().map(String::as_str));
    let patch = trial.finish(&touched.map(Symbol::new).collect::<Vec<_>>())?;
    Ok(Refactoring::done(format!("changed the parameters of `{path}`"), patch))
}

/// Without `self`. One that is a pattern has none.
fn parameter_names(db: &dyn Db, def: DefId) -> Vec<Option<Symbol>> {
    let code = &resolved_body(db, def).code;
    let Shape::Function(function) = &code.shape else { return Vec::new() };
    let name =
        |pattern: PatId| if let PatKind::Ident { name, .. } = code[pattern].kind { Some(name.symbol) } else { None };
    function.parameters.iter().skip(function.has_self.into()).map(|parameter| name(parameter.pattern)).collect()
}

fn import_for_new_text(trial: &mut Trial<'_, '_>) -> Outcome<()> {
    for effort in EFFORTS.into_iter().cycle().take(IMPORT_ROUNDS) {
        let checked = trial.home.check()?;
        let errors: Vec<_> = checked.faults.iter().filter(|fault| fault.origin.is_none()).collect();
        let found = remedies(trial, &errors, effort)?;
        if !found.is_empty() {
            trial.apply(merged(&Vec::from_iter(&found)))?;
        }
    }
    Ok(())
}
