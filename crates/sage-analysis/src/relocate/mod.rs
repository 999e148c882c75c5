//! Moves items to another module, a new one, or another crate.
//!
//! All is planned on the code as it is. The [`pieces`] of text that move, and their [`destination`], say where each thing
//! will be. From that follow the changes to the [`users`] of the items, the [`needs`] of the moved code, the [`visibility`]
//! of both, and the [`dependencies`] between crates. Imports are added wherever they might be needed, and the trial takes
//! out those that are not.

mod dependencies;
mod destination;
mod modules;
mod needs;
mod paste;
mod pieces;
mod plan;
mod users;
mod visibility;

use std::collections::BTreeSet;

use sage_syntax::Symbol;

use self::destination::Destination;
use self::pieces::{Moved, Piece};
use self::plan::{Plan, Planner};
use crate::answer::{Answer, Miss, Outcome};
use crate::edit::draft::Draft;
use crate::edit::refactoring::{EditOptions, Refactoring};
use crate::edit::revision::Revision;
use crate::names::entity::Entity;
use crate::names::path::path_of;
use crate::traced::Spot;
use crate::trial::{Extent, Trial};
use crate::views::examples::files_with_docs_about;
use crate::views::survey::{Sought, Survey};
use crate::views::{HOME, Views};
use crate::{Session, Target};

/// What is known before any edit is planned.
struct Move {
    destination: Destination,
    pieces: Vec<Piece>,
    /// One for each target.
    targets: Vec<Survey>,
    /// Of the fields and members that may fall out of sight, and of a trait's members.
    members: Vec<Survey>,
    summary: String,
}

impl Session {
    /// Works out the edits that move the targets to a module, and changes no file. The answer has one result, or the
    /// reason for a refusal.
    ///
    /// `module` is a path that starts with `crate`, with `super` or with a member's name, any ending of a module's path, or
    /// a file. What of it does not exist is made.
    pub fn move_items(&self, targets: &[Target], module: &str, options: &EditOptions) -> Answer<Refactoring> {
        self.change(|views| move_items(views, self, targets, module, options))
    }
}

fn move_items(
    views: &mut Views<'_>,
    session: &Session,
    targets: &[Target],
    module: &str,
    options: &EditOptions,
) -> Outcome<Refactoring> {
    let whole = Move::of(views, targets, module)?;
    if let Some(blocked) = Refactoring::if_uncertain(views, &whole.targets, options)? {
        return Ok(blocked);
    }
    let plan = whole.plan(views)?;
    if plan.dependencies.is_empty() {
        return whole.carry_out(views, plan, Draft::default());
    }
    // Paths to a crate can be found only once it is a dependency.
    let (variation, manifests) = views.run(HOME, |context| dependencies::added(context, &whole, &plan.dependencies))?;
    let session = session.twin(variation);
    let views = &mut Views::new(&session);
    let whole = Move::of(views, targets, module)?;
    whole.carry_out(views, whole.plan(views)?, manifests)
}

impl Move {
    fn of(views: &mut Views<'_>, targets: &[Target], module: &str) -> Outcome<Move> {
        let (all, destination, summary) = views.run(HOME, |context| {
            let defs: Vec<_> = targets.iter().map(|target| pieces::movable(context, target)).collect::<Outcome<_>>()?;
            let first = *defs.first().ok_or_else(|| Miss::none("there is nothing to move"))?;
            let destination = Destination::of(context, first, module)?;
            defs.iter().try_for_each(|def| destination.check_for(context, *def))?;
            let entities = defs.iter().map(|def| Entity::Def(*def));
            let paths: Vec<String> = entities.clone().map(|it| format!("`{}`", path_of(context.db, it))).collect();
            let summary = format!("moved {} to `{}`", paths.join(", "), destination.shown(context.db));
            Ok((entities.map(|it| Sought::new(context, it, true)).collect::<Outcome<Vec<_>>>()?, destination, summary))
        })?;
        let targets: Vec<Survey> = all.into_iter().map(|sought| Survey::of(views, sought)).collect::<Outcome<_>>()?;
        let pieces = pieces::of_targets(views, &targets, &destination)?;
        let mut whole = Move { destination, pieces, targets, members: Vec::new(), summary };
        whole.open_views(views)?;
        let mut seen = BTreeSet::new();
        for view in views.needed().into_iter().filter(|view| views[*view].base == HOME).collect::<Vec<_>>() {
            let members =
                views.run(view, |context| visibility::at_risk(context, &whole, &Moved::of(context, &whole)?))?;
            for (_, sought) in members.into_iter().filter(|(spot, _)| seen.insert(spot.clone())) {
                whole.members.push(Survey::of(views, sought)?);
            }
        }
        Ok(whole)
    }

    /// Those in which parts of the moved code are active, and those in which the destination is not.
    fn open_views(&self, views: &mut Views<'_>) -> Outcome<()> {
        let parts: Vec<Spot> = views.run(HOME, |context| Ok(Moved::of(context, self)?.inactive_parts(context.db)))?;
        for part in parts {
            views.turning_on(HOME, &part)?.into_iter().for_each(|view| views.need(view));
        }
        for gate in self.destination.gates.iter().filter(|gate| self.pieces.iter().any(|it| !it.gates.contains(*gate)))
        {
            let without = views.assuming(HOME, self.destination.existing.krate, &format!("not({gate})"))?;
            without.into_iter().for_each(|view| views.need(view));
        }
        Ok(())
    }

    fn plan(&self, views: &Views<'_>) -> Outcome<Plan> {
        let mut plan = Plan::default();
        for view in views.needed() {
            views.run_with(view, &mut plan, |context, plan| {
                let mut planner = Planner::new(context, self, plan)?;
                if views[view].base == HOME {
                    planner.add_needs();
                }
                planner.add_users(view);
                Ok(())
            })?;
        }
        Ok(plan)
    }

    fn carry_out(&self, views: &mut Views<'_>, plan: Plan, manifests: Draft) -> Outcome<Refactoring> {
        let names: Vec<Symbol> = self.targets.iter().map(|it| it.sought.name).chain(plan.imported_names()).collect();
        let mut revision = Revision::default();
        paste::apply(views, self, plan, &mut revision)?;
        revision.apply(manifests, views)?;
        let mut trial = Trial::of(views, revision, Extent::Dependents, Default::default())?;
        trial.remove_newly_unused_imports()?;
        let files = self.targets.iter().flat_map(|survey| &survey.sought.corpus.files).cloned().collect();
        let target_names: Vec<Symbol> = self.targets.iter().map(|it| it.sought.name).collect();
        let linking = trial.views.run(HOME, |context| {
            let found = files_with_docs_about(context, &files, &target_names);
            Ok(Vec::from_iter(found.into_iter().map(|path| path.as_path().into())))
        })?;
        trial.mend_links(linking)?;
        Ok(Refactoring::done(self.summary.clone(), trial.finish(&names)?))
    }
}
