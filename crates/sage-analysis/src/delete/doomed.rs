//! One thing to delete: all its text, all its uses, and what it uses itself.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use sage_ir::code::{FieldStyle, Shape};
use sage_ir::graph::TargetKind;
use sage_ir::id::DefId;
use sage_ir::item::ItemKind;
use sage_resolve::{Db, DefFlags, DefKind, def_info, file_defs, locate, members, resolved_body};

use crate::answer::{Miss, Outcome, distinct_by};
use crate::context::Context;
use crate::edit::items::{ItemText, acts_unnamed, is_impl_for, is_linked, module_files};
use crate::edit::layout::with_comments;
use crate::edit::refactoring::{Obstacle, check_editable};
use crate::lines::Lines;
use crate::names::declaration::written_whole;
use crate::names::entity::{Entity, Kind};
use crate::names::file_items::with_inner;
use crate::names::meaning::meaning;
use crate::names::occurrence::{Role, occurrences};
use crate::names::path::{impl_head, is_exported, path_of};
use crate::traced::Spot;
use crate::uses::finder::Mention;
use crate::uses::subject::{Subject, declared_in_trait};
use crate::views::survey::{Look, Sought, Survey};
use crate::views::{HOME, Views};
use crate::written::items::WrittenItem;

#[derive(Default)]
pub(super) struct Doomed {
    pub path: String,
    /// Its declaration, its twins, and its impls.
    pub texts: Vec<ItemText>,
    /// Those of a module.
    pub files: Vec<Arc<Path>>,
    /// Its name in each `use`.
    pub imports: Vec<Spot>,
    /// For a member of an inherent impl, that impl and the start of each of its members.
    pub holder: Option<(ItemText, Vec<Spot>)>,
    /// Its own, and those of a trait's members.
    pub surveys: Vec<Survey>,
    /// The items that it uses and that could go with it.
    pub dependencies: Vec<Entity>,
    /// Each with its place on disk.
    uses: Vec<(Spot, Obstacle)>,
}

impl Doomed {
    pub fn of(views: &mut Views<'_>, entity: Entity) -> Outcome<Doomed> {
        let (path, all) = views.run(HOME, |context| {
            let db = context.db;
            check_deletable(context, entity)?;
            let of_trait = entity.item().filter(|_| entity.kind(db) == Kind::Trait);
            let members = of_trait.iter().flat_map(|def| &members(db, *def).list).map(|member| Entity::Def(member.def));
            let all = [entity].into_iter().chain(members).map(|entity| Sought::new(context, entity, false));
            Ok((path_of(db, entity), all.collect::<Outcome<Vec<_>>>()?))
        })?;
        let mut doomed = Doomed { path, ..Doomed::default() };
        for (position, sought) in all.into_iter().enumerate() {
            let (survey, mut uses) = (Survey::of(views, sought)?, Vec::new());
            for look in &survey.looks {
                let is_example = !views[look.view].examples.is_empty();
                views.run_with(look.view, &mut (&mut doomed, &mut uses), |context, (doomed, uses)| {
                    uses.extend(doomed.read(context, look, &survey.sought.subject, position == 0 && !is_example)?);
                    Ok(())
                })?;
            }
            uses.extend(survey.leading().map(|open| open.obstacle()));
            uses.retain(|(spot, ..)| views.example_in(&spot.file).is_none_or(|example| example.must_compile));
            uses.extend(
                survey.links(views)?.into_iter().map(|(spot, length)| (spot, length, "the docs link to it".to_owned())),
            );
            doomed.uses.extend(uses.into_iter().filter_map(|it| Some((views.on_disk(&it.0)?, it))));
            doomed.surveys.push(survey);
        }
        if doomed.texts.is_empty() {
            return Err(Miss::none(format!("`{}` is declared by a macro, together with other things", doomed.path)));
        }
        doomed.dependencies = views.run(HOME, |context| Ok(doomed.used_items(context, entity)))?;
        Ok(doomed)
    }

    pub fn holds(&self, spot: &Spot) -> bool {
        self.files.contains(&spot.file) || self.texts.iter().any(|text| text.holds(spot))
    }

    /// Those that are left once it goes with these others.
    pub fn uses_outside<'a>(&'a self, others: &'a [Doomed]) -> impl Iterator<Item = &'a Obstacle> {
        let stays = |spot: &Spot| !self.holds(spot) && others.iter().all(|other| !other.holds(spot));
        self.uses.iter().filter(move |(spot, _)| stays(spot)).map(|(_, obstacle)| obstacle)
    }

    /// Notes the text that goes, if `takes_text`, and gives the uses.
    fn read(
        &mut self,
        context: Context<'_>,
        look: &Look,
        subject: &Subject,
        takes_text: bool,
    ) -> Outcome<Vec<Obstacle>> {
        let (db, mut uses) = (context.db, Vec::new());
        for mention in look.exact() {
            let (body, spot) = (mention.occurrence.body, Spot::of(db, mention.call.unwrap_or(mention.range)));
            let is_of_trait = || {
                def_info(db, body).kind == DefKind::Impl
                    && impl_head(db, body).and_then(|it| it.of_trait).is_some_and(|it| subject.is(db, Entity::Def(it)))
            };
            if takes_text && (mention.declares() || is_impl_for(db, mention, subject) || is_of_trait()) {
                self.texts.extend(text_of(db, mention).filter(|text| !self.texts.contains(text)));
                self.add_surroundings(db, mention);
            }
            let is_alone = mention.meanings.as_ref().is_ok_and(|all| all.iter().all(|it| subject.is(db, *it)));
            match resolved_body(db, body).code.shape {
                Shape::Imports(_) if mention.call.is_none() => {
                    if is_alone {
                        self.imports.push(spot);
                    }
                }
                _ => uses.push((spot, mention.range.end - mention.range.start, "it is used here".to_owned())),
            }
        }
        Ok(uses)
    }

    fn add_surroundings(&mut self, db: &dyn Db, mention: &Mention) {
        let (def, token) = (mention.occurrence.body, mention.range);
        if def_info(db, def).kind == DefKind::Module {
            self.files.extend(module_files(db, def).map(|path| path.as_path().into()));
        }
        let is_inherent = |it: DefId| {
            def_info(db, it).kind == DefKind::Impl && !def_info(db, it).flags.contains(DefFlags::TRAIT_IMPL)
        };
        if let [.., holder, _] = WrittenItem::around(db, token.file, db.graph()[def.krate].edition, token.start)[..]
            && holder.kind == ItemKind::Impl
            && def_info(db, def).parent.is_some_and(is_inherent)
        {
            let (spot, range) = (Spot::of(db, token), with_comments(Lines::of(db, token.file).text, holder.range()));
            let members = holder.members().map(|member| spot.at(member.range().start)).collect();
            self.holder = Some((ItemText { file: spot.file, range, anchor: holder.anchor() }, members));
        }
    }

    fn used_items(&self, context: Context<'_>, entity: Entity) -> Vec<Entity> {
        let (db, Some(krate)) = (context.db, entity.item().map(|def| def.krate)) else { return Vec::new() };
        let at_anchor =
            |text: &ItemText| locate(db, krate, db.file(&text.file), text.anchor).pop().map(|place| place.def);
        let whole =
            self.texts.iter().filter_map(at_anchor).filter(|_| !matches!(entity.kind(db), Kind::Field | Kind::Variant));
        let roots = whole.chain(self.files.iter().flat_map(|file| file_defs(db, krate, db.file(file)))).collect();
        let defs = with_inner(db, roots, &mut FxHashSet::default()).into_iter();
        let names = defs
            .filter(|def| !matches!(def_info(db, *def).kind, DefKind::Variant(_)))
            .flat_map(|def| occurrences(db, def));
        let used = names
            .filter(|it| !matches!(it.role, Role::Declaration(_)))
            .flat_map(|it| meaning(db, it).unwrap_or_default());
        let is_outside = |it: &Entity| it.place(db).is_some_and(|place| !self.holds(&Spot::of(db, place)));
        distinct_by(used.collect(), |it| *it)
            .into_iter()
            .filter(|it| may_cascade_to(context, *it) && is_outside(it))
            .collect()
    }
}

/// A field or a variant takes its comma along.
fn text_of(db: &dyn Db, mention: &Mention) -> Option<ItemText> {
    let part = mention.meanings.iter().flatten().find(|it| matches!(it.kind(db), Kind::Field | Kind::Variant));
    let Some(part) = part else { return ItemText::of(db, mention) };
    let whole = written_whole(db, *part)
        .filter(|whole| whole.start <= mention.range.start && mention.range.end <= whole.end)?;
    let text = Lines::of(db, whole.file).text;
    let rest = text[whole.end as usize..].trim_start();
    let end = if rest.starts_with(',') { (text.len() - rest.len() + 1) as u32 } else { whole.end };
    Some(ItemText {
        file: Spot::of(db, whole).file,
        range: with_comments(text, whole.start..end),
        anchor: mention.range.start,
    })
}

fn check_deletable(context: Context<'_>, entity: Entity) -> Outcome<()> {
    let db = context.db;
    check_editable(context, entity)?;
    let reason = match entity {
        _ if declared_in_trait(db, entity).is_some() => {
            "is in an impl of a trait, where it may be called without being named"
        }
        Entity::Def(def) if !def_info(db, def).kind.is_nameable() => "has no name, so Sage cannot tell what uses it",
        Entity::Def(def)
            if is_linked(db, entity) && !def_info(db, def).flags.contains(DefFlags::FOREIGN)
                || acts_unnamed(db, def) =>
        {
            "is known to the linker"
        }
        Entity::Def(def) if def_info(db, def).kind == DefKind::Module && has_unnamed_effect(db, def) => {
            "holds an item that is known to the linker"
        }
        Entity::Def(_) => return Ok(()),
        Entity::Field { owner, .. } => match def_info(db, owner) {
            info if info.flags.contains(DefFlags::REPR_C) => "is a part of a layout that `repr(C)` fixes",
            info if matches!(info.kind, DefKind::Struct(FieldStyle::Tuple) | DefKind::Variant(FieldStyle::Tuple)) => {
                "is known by its position"
            }
            _ => return Ok(()),
        },
        _ => "is not an item",
    };
    Err(Miss::none(format!("`{}` {reason}", path_of(db, entity))))
}

fn has_unnamed_effect(db: &dyn Db, module: DefId) -> bool {
    let in_files = module_files(db, module).flat_map(|path| file_defs(db, module.krate, db.file(path)));
    let inside = with_inner(db, in_files.chain([module]).collect(), &mut FxHashSet::default());
    inside.into_iter().any(|def| {
        acts_unnamed(db, def) || is_linked(db, Entity::Def(def)) && !def_info(db, def).flags.contains(DefFlags::FOREIGN)
    })
}

/// Not what a published crate exports, and not a trait's member, whose impls others may rely on.
fn may_cascade_to(context: Context<'_>, entity: Entity) -> bool {
    let (db, Entity::Def(def)) = (context.db, entity) else { return false };
    let (info, krate) = (def_info(db, def), &db.graph()[def.krate]);
    let is_api = krate.kind == TargetKind::Library && context.workspace.may_be_published(krate) && is_exported(db, def);
    krate.is_editable()
        && !matches!(info.kind, DefKind::Module | DefKind::Variant(_))
        && info.parent.is_some_and(|parent| def_info(db, parent).kind != DefKind::Trait)
        && !is_api
}
