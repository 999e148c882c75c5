//! Filling the cache ahead of the questions.

use sage_ir::graph::{Crate, CrateOrigin, TargetKind};
use sage_resolve::{Db, crate_defs};

use crate::indexes::PARTS;
use crate::stores::Stores;
use crate::threads::in_parallel;
use crate::{Engine, Error};

impl Engine {
    /// Indexes std, the workspace's crates and all that they depend on, and runs their items' macros. Returns how many
    /// crates are indexed.
    pub fn warm(&self) -> Result<usize, Error> {
        let stores = self.state.lock().stores.clone();
        let workspace = &stores.workspace;
        let mut wanted = [workspace.member_crates(), workspace.checked_crates()].concat();
        // A question about inactive code tries each variant of its library, whose dependencies may have other features.
        let is_library = |krate: &&Crate| krate.origin == CrateOrigin::Member && krate.kind == TargetKind::Library;
        wanted.extend(workspace.graph().crates.values().filter(is_library).map(|krate| krate.id));
        workspace.prepare(&wanted);
        let order = workspace.graph().dependencies_first(wanted);
        let index = |(): &mut (), krate: &&Crate| match workspace.is_live(krate.id) {
            true => summarise(&stores, krate).is_some(),
            false => PARTS.map(|part| stores.index(krate, part).is_some()).contains(&true),
        };
        Ok(in_parallel(&order, || (), index)?.into_iter().filter(|is_indexed| *is_indexed).count())
    }
}

fn summarise(stores: &Stores, krate: &Crate) -> Option<()> {
    let db = stores.database();
    let (live, summary) = (stores.live(&db, krate.id)?, db.summary(krate.id)?);
    db.impl_summary(krate.id)?;
    // A summary leaves out the members of impls.
    let done = stores.store.hasher("members").with(&(live.key(), summary.fingerprint())).finish();
    if krate.is_editable() && live.results().blob::<bool>(done).is_none() {
        crate_defs(&db, krate.id);
        live.results().put_blob(done, &true);
    }
    Some(())
}
