//! All the code that an edit can break, of which a session analyses only a part.
//!
//! The rest is seen in other sessions on the same files: under another [`cfg`], with the [`examples`] of the docs as crates,
//! or in a package that depends on the workspace by path. A [`survey`] looks for one thing in as many of them as it takes.

mod cfg;
pub(crate) mod examples;
mod links;
pub(crate) mod survey;

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use sage_engine::Generation;
use sage_ir::id::CrateId;

use self::examples::ExampleFile;
use crate::answer::{Miss, Outcome};
use crate::context::Context;
use crate::traced::{Spot, TracedText};
use crate::uses::corpus::searched_crates;
use crate::{Options, Session};

/// Each is a pass over some crates.
const MOST_VIEWS: usize = 96;

#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ViewId(usize);

/// The session that was asked.
pub(crate) const HOME: ViewId = ViewId(0);

pub(crate) struct Views<'s> {
    home: &'s Session,
    list: Vec<View>,
}

pub(crate) struct View {
    /// None for [`HOME`].
    session: Option<Session>,
    /// The view from which this one differs in its cfg alone. It may be this one.
    pub base: ViewId,
    /// The crates that it is there for.
    pub crates: Vec<CrateId>,
    pub examples: Arc<Vec<ExampleFile>>,
    /// The conditions that have been made to hold.
    pub conditions: Vec<String>,
    /// Whether an edit must be tried in it.
    pub is_needed: bool,
    /// That of its last answer, whose ids mean nothing in another.
    generation: Mutex<Option<Generation>>,
}

impl<'s> Views<'s> {
    pub fn new(home: &'s Session) -> Views<'s> {
        let crates = searched_crates(&home.workspace());
        Views { home, list: vec![View { is_needed: true, ..View::new(None, HOME, crates) }] }
    }

    pub fn session(&self, id: ViewId) -> &Session {
        self[id].session.as_ref().unwrap_or(self.home)
    }

    pub fn run<T: Send>(&self, id: ViewId, work: impl Fn(Context<'_>) -> Outcome<T> + Sync) -> Outcome<T> {
        let (session, last) = (self.session(id), &self[id].generation);
        let outcome = session.run(|context| work(Context { addresses: context.addresses && id == HOME, ..context }))?;
        match last.lock().replace(session.generation()) {
            Some(last) if last != session.generation() => Err(Miss::unknown("files changed meanwhile: try again")),
            _ => outcome,
        }
    }

    /// The same for work that adds to something.
    pub fn run_with<S: Send>(
        &self,
        id: ViewId,
        state: &mut S,
        work: impl Fn(Context<'_>, &mut S) -> Outcome<()> + Sync,
    ) -> Outcome<()> {
        let state = Mutex::new(state);
        self.run(id, |context| work(context, &mut state.lock()))
    }

    pub fn need(&mut self, id: ViewId) {
        self.list[id.0].is_needed = true;
    }

    pub fn needed(&self) -> Vec<ViewId> {
        self.ids().filter(|id| self[*id].is_needed).collect()
    }

    /// The text of a file on disk, or of an example. In an example, origins lead to the docs.
    pub fn text(&self, file: &Arc<Path>) -> Option<TracedText> {
        match self.example_in(file) {
            Some(example) => Some(example.text.clone()),
            None => self.home.run(|context| TracedText::read(context.db, context.db.file(file))).ok()?,
        }
    }

    /// Where a byte of any view is on disk. None for what is put around an example.
    pub fn on_disk(&self, spot: &Spot) -> Option<Spot> {
        self.example_in(&spot.file).map_or_else(|| Some(spot.clone()), |example| example.text.origin(spot.offset))
    }

    pub fn example_in(&self, file: &Path) -> Option<&ExampleFile> {
        let bases = self.ids().filter(|id| self[*id].base == *id);
        bases.flat_map(|id| self[id].examples.iter()).find(|example| example.file.as_os_str() == file.as_os_str())
    }

    /// The view of a package that is no part of the workspace. Its own workspace is opened, as cargo would see it there.
    fn of_outsider(&mut self, folder: &Path) -> Outcome<ViewId> {
        let is_member = |view: &View| {
            let workspace = view.session.as_ref().map(Session::workspace);
            workspace.is_some_and(|it| it.member_crates().iter().any(|id| it.graph()[*id].folder == folder))
        };
        if let Some(known) = self.ids().find(|id| is_member(&self[*id])) {
            return Ok(known);
        }
        let Options { folder: shown_from, offline, locked, cache_folder, env, progress, interrupt, .. } =
            self.home.options().clone();
        let options = Options {
            folder: shown_from,
            manifest_path: Some(folder.join("Cargo.toml")),
            workspace: true,
            no_build: self.home.workspace().builds_nothing(),
            offline,
            locked,
            cache_folder,
            env,
            progress,
            interrupt,
            ..Options::default()
        };
        let mut session = Session::open_with(folder, &options, self.home.store().clone())?;
        for file in self.home.overlaid() {
            session.set_overlay(file, self.text(&file.as_path().into()).map(|text| text.as_str().to_owned()));
        }
        let crates = session.workspace().member_crates().to_vec();
        self.add(View::new(Some(session), self.next_id(), crates))
    }

    fn ids(&self) -> impl Iterator<Item = ViewId> + use<> {
        (0..self.list.len()).map(ViewId)
    }

    fn next_id(&self) -> ViewId {
        ViewId(self.list.len())
    }

    fn add(&mut self, view: View) -> Outcome<ViewId> {
        if self.list.len() >= MOST_VIEWS {
            let reason = format!("the code has to be read under more than {MOST_VIEWS} cfgs, which is Sage's limit");
            return Err(Miss::unknown(reason));
        }
        self.list.push(view);
        Ok(ViewId(self.list.len() - 1))
    }
}

impl View {
    fn new(session: Option<Session>, base: ViewId, crates: Vec<CrateId>) -> View {
        let (examples, conditions, generation) = Default::default();
        View { session, base, crates, examples, conditions, is_needed: false, generation }
    }
}

impl std::ops::Index<ViewId> for Views<'_> {
    type Output = View;

    fn index(&self, id: ViewId) -> &View {
        &self.list[id.0]
    }
}

/// Freeing their databases takes longer than an answer should wait.
impl Drop for Views<'_> {
    fn drop(&mut self) {
        let list = std::mem::take(&mut self.list);
        sage_engine::threads::in_background(move || drop(list));
    }
}
