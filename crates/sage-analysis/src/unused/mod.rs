//! The items that nothing in the workspace reaches, and the dependencies that nothing names.

mod dependencies;
mod unread;

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};
use sage_check::{Member, Role, Unreached, unreached};
use sage_engine::Purpose;
use sage_ir::graph::{Crate, TargetKind};
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Author, Authors, DefKind, def_info, name_span, resolved_signature};
use serde::Serialize;

use crate::Session;
use crate::answer::{Error, distinct_by};
use crate::check::{Walk, check_files};
use crate::context::Context;
use crate::location::{Location, lossy};
use crate::names::entity::{Entity, Kind};
use crate::names::path::path_of;
use crate::uses::corpus::searched_crates;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unused {
    /// By standing, then those that tests use last, then by place.
    pub items: Vec<UnusedItem>,
    pub dependencies: Vec<UnusedDependency>,
    /// The crates of which nothing is listed, each with the reason.
    pub gaps: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct UnusedItem {
    /// Of its name.
    #[serde(flatten)]
    pub location: Location,
    pub kind: Kind,
    pub path: String,
    pub standing: Standing,
    /// Whether a test, an example or a benchmark reaches it.
    pub used_by_tests: bool,
    /// The items, impls and imports that name it, and that no program reaches either. They would have to go with it.
    pub named_by: Vec<Location>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct UnusedDependency {
    /// The member that depends on it.
    pub package: String,
    #[serde(serialize_with = "lossy")]
    pub manifest: PathBuf,
    /// As code would spell it.
    pub name: String,
    /// Never [`Standing::PublicApi`].
    pub standing: Standing,
    /// Whether it is a plain dependency that only tests, examples or benchmarks name.
    pub used_by_tests: bool,
}

/// What may speak for keeping something that no program of the workspace uses.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Standing {
    Unused,
    /// Other crates can reach it, and its package may be published.
    PublicApi,
    /// Its name is in code that is not analysed: inactive code, a macro's rules, or an example in the docs.
    Spelled,
}

impl Session {
    /// What these members have and nothing in the workspace uses; with none, what any member has.
    pub fn unused(&self, packages: &[String]) -> Result<Unused, Error> {
        let mut unused = self.run(|context| find(context, packages))??;
        unused.gaps.extend(self.load_failure());
        Ok(unused)
    }
}

fn find(context: Context<'_>, packages: &[String]) -> Result<Unused, Error> {
    if let Some(unknown) = packages.iter().find(|name| !context.members().any(|krate| krate.package == **name)) {
        return Err(Error(format!("the workspace has no member `{unknown}`")));
    }
    let graph = context.db.graph();
    let crates: Vec<&Crate> = searched_crates(context.workspace).into_iter().map(|id| &graph[id]).collect();
    let members = members(context, &crates)?;
    let (doubtful, gaps) = doubts(context, &members);
    let shown = context.members().filter(|krate| packages.is_empty() || packages.contains(&krate.package));
    let shown: FxHashSet<CrateId> = shown.map(|krate| krate.id).filter(|id| !doubtful.contains(id)).collect();
    let spelled = unread::names_by_package(context, &crates)?;
    let found = unreached(context.db, &members, &spelled.values().flatten().copied().collect());
    let found = found.iter().filter(|it| shown.contains(&it.def.krate) && is_written(context, it.def));
    let mut items = distinct_by(found.filter_map(|it| item(context, it)).collect(), |it| it.location.clone());
    // A file that several targets hold has an item in each, and any of those may be used.
    let is_shared = shared_files(context, &crates);
    items.retain(|item| !is_shared(&context.folder.join(&item.location.file)));
    items.sort_by_cached_key(|it| (it.standing, it.used_by_tests, it.location.file.clone(), it.location.bytes.start));
    Ok(Unused { items, dependencies: dependencies::unused(context, &members, &shown, &spelled), gaps })
}

fn members<'db>(context: Context<'db>, crates: &[&'db Crate]) -> Result<Vec<Member>, Error> {
    let ids: Vec<CrateId> = crates.iter().map(|krate| krate.id).collect();
    context.workspace.prepare(&ids);
    let usages = context.with_results_of(Purpose::Check, ids.iter().copied(), |results| {
        check_files(context, results, crates.iter().copied())?;
        context.on_all_cores(&ids, |context, krate| Walk { db: context.database, results }.usages(*krate))
    })?;
    let role = |krate: &Crate| match krate.kind {
        _ if krate.is_test => Role::Test,
        TargetKind::Test | TargetKind::Example | TargetKind::Bench => Role::Test,
        TargetKind::Library | TargetKind::ProcMacro if context.workspace.may_be_published(krate) => Role::Published,
        _ => Role::Internal,
    };
    Ok(crates.iter().zip(usages).map(|(krate, usages)| Member { krate: krate.id, role: role(krate), usages }).collect())
}

/// Code that could not be read may use anything in its package, and in what that depends on.
fn doubts(context: Context<'_>, members: &[Member]) -> (FxHashSet<CrateId>, Vec<String>) {
    let graph = context.db.graph();
    let incomplete = members.iter().filter(|member| !member.usages.iter().all(|usage| usage.is_complete()));
    let mut pending: Vec<&Crate> = incomplete.map(|member| &graph[member.krate]).collect();
    let gap = |krate: &&Crate| {
        let package = &krate.package;
        format!(
            "some code of `{package}` could not be read, so nothing that it may use is listed: see `sage check --all-targets -p {package}`"
        )
    };
    let (gaps, mut seen) = (distinct_by(pending.iter().map(gap).collect(), String::clone), FxHashMap::default());
    while let Some(krate) = pending.pop() {
        if seen.insert(krate.id, &krate.folder).is_none() {
            pending.extend(krate.dependencies.iter().map(|it| &graph[it.krate]).filter(|it| it.is_editable()));
        }
    }
    let folders: FxHashSet<&PathBuf> = seen.into_values().collect();
    (context.members().filter(|krate| folders.contains(&krate.folder)).map(|krate| krate.id).collect(), gaps)
}

/// Tells whether a file is held by more than one target.
fn shared_files<'db>(context: Context<'db>, crates: &[&'db Crate]) -> impl Fn(&std::path::Path) -> bool + 'db {
    let mut roots = FxHashMap::<&std::path::Path, FxHashSet<&PathBuf>>::default();
    for krate in crates {
        sage_resolve::crate_files(context.db, krate.id)
            .iter()
            .for_each(|(path, _)| _ = roots.entry(path).or_default().insert(&krate.root_file));
    }
    move |path| roots.get(path).is_some_and(|roots| roots.len() > 1)
}

/// What a macro wrote cannot be deleted by itself.
fn is_written(Context { db, .. }: Context<'_>, def: DefId) -> bool {
    let info = def_info(db, def);
    let item = info.parent.filter(|_| matches!(info.kind, DefKind::Variant(_))).unwrap_or(def);
    let code = &resolved_signature(db, item).code;
    Authors::new(db, item).of(code.start()) == Author::User
}

fn item(context: Context<'_>, found: &Unreached) -> Option<UnusedItem> {
    let location = |def: &DefId| Some(context.provenance(name_span(context.db, *def)?)?.0);
    let entity = Entity::Def(found.def);
    let mut named_by: Vec<Location> =
        distinct_by(found.named_by.iter().filter_map(location).collect(), Location::clone);
    named_by.sort_by_cached_key(|it| (it.file.clone(), it.bytes.start));
    Some(UnusedItem {
        location: location(&found.def)?,
        kind: entity.kind(context.db),
        path: path_of(context.db, entity),
        standing: match found.standing {
            sage_check::Standing::Unused => Standing::Unused,
            sage_check::Standing::PublicApi => Standing::PublicApi,
            sage_check::Standing::Spelled => Standing::Spelled,
        },
        used_by_tests: found.is_tested,
        named_by,
    })
}
