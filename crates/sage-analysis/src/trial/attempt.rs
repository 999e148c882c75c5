//! One view with a change made in it.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::graph::Crate;
use sage_ir::host::FileError;
use sage_ir::id::{CrateId, DefId};
use sage_workspace::Variation;

use super::faults::{Checked, Fault};
use super::meanings::{AllowedChanges, compare};
use crate::Session;
use crate::answer::{Miss, Outcome};
use crate::context::Context;
use crate::docs::crates::program;
use crate::docs::{blocks, markdown};
use crate::edit::revision::Revision;
use crate::traced::{Spot, TracedText};
use crate::views::{HOME, ViewId, Views};

pub(crate) struct Attempt {
    pub view: ViewId,
    session: Option<Session>,
    pub coverage: Coverage,
    /// The files that are not as on disk.
    pub origins: Origins,
    /// What the check found before the change.
    pub earlier: Arc<Checked>,
    /// The items that a check has had to look at again. No other can have changed its meaning.
    pub suspects: FxHashSet<DefId>,
    /// Of the files as they are now.
    latest: Option<Arc<Checked>>,
}

/// What a check looks at.
#[derive(Clone)]
pub(crate) struct Coverage {
    pub crates: Vec<CrateId>,
    /// With none, the crates as wholes.
    pub files: Option<Vec<Arc<Path>>>,
}

/// Leads from the places of one session to those on disk, and back.
#[derive(Default)]
pub(crate) struct Origins(FxHashMap<Arc<Path>, Option<TracedText>>);

impl Attempt {
    pub fn open(views: &Views<'_>, view: ViewId, coverage: Coverage, variation: Variation) -> Outcome<Attempt> {
        let (session, origins) = (views.session(view).twin(variation), Origins::of_view(views, view));
        let earlier = Arc::new(session.run(|context| Checked::of(context, &coverage, &origins))??);
        let (latest, suspects) = (Some(earlier.clone()), FxHashSet::default());
        Ok(Attempt { view, session: Some(session), coverage, origins, earlier, suspects, latest })
    }

    /// Asks about the files as they are with the change.
    pub fn run<T: Send>(&self, work: impl Fn(Context<'_>) -> Outcome<T> + Sync) -> Outcome<T> {
        let session = self.session.as_ref().ok_or_else(|| Miss::unknown("the trial is over"))?;
        session.run(|context| work(Context { addresses: false, ..context }))?
    }

    pub fn show(&mut self, views: &Views<'_>, revision: &Revision) {
        let Some(session) = &mut self.session else { return };
        let mut texts = FxHashMap::from_iter(revision.differences(views));
        texts.extend(examples_after(views, self.view, revision));
        let plain =
            |text: &Option<TracedText>| text.as_ref().map(|it| it.as_str().to_owned()).ok_or(FileError::Missing);
        for file in self.origins.0.keys().filter(|file| !texts.contains_key(*file)) {
            session.overlay(file, Some(plain(&views.text(file))));
        }
        texts.iter().for_each(|(file, text)| session.overlay(file, Some(plain(text))));
        (self.origins, self.latest) = (Origins(texts), None);
    }

    pub fn check(&mut self) -> Outcome<Arc<Checked>> {
        if let Some(latest) = &self.latest {
            return Ok(latest.clone());
        }
        let checked = Arc::new(self.check_only(&self.coverage.clone())?);
        Ok(self.latest.insert(checked).clone())
    }

    pub fn check_only(&mut self, coverage: &Coverage) -> Outcome<Checked> {
        let checked = self.run(|context| Checked::of(context, coverage, &self.origins))?;
        self.suspects.extend(&checked.rechecked);
        Ok(checked)
    }

    /// Refuses with the most telling reason: a name that would mean another thing, else an error, else any other difference.
    pub fn verify(&mut self, views: &Views<'_>, allowed: &AllowedChanges) -> Outcome<()> {
        let checked = self.check()?;
        let is_touched = |fault: &&Fault| fault.hides_file && self.origins.0.contains_key(&fault.spot.file);
        if let Some(fault) = self.earlier.faults.iter().find(is_touched) {
            let place = self.shown(views, &fault.spot, Some(&fault.spot))?;
            return Err(Miss::unknown(format!(
                "the change cannot be tried, since {place} has an error: {}",
                fault.message
            )));
        }
        let differences = compare(views, self, allowed)?;
        if let Some(capture) = differences.capture {
            return Err(Miss::none(capture));
        }
        // Outside the real cfg, what cannot be checked comes and goes with what cannot be found.
        let counts = |fault: &&Fault| fault.is_error || self.view == HOME;
        let new = checked.new_since(&self.earlier).filter(counts).filter(|_| !allowed.reveals_errors);
        if let Some(fault) = new.min_by_key(|fault| !fault.is_error) {
            let place = self.shown(views, &fault.spot, fault.origin.as_ref())?;
            return Err(if fault.is_error {
                Miss::none(format!("it would cause an error at {place}: {}", fault.message))
            } else {
                Miss::unknown(format!("the code at {place} could no longer be checked: {}", fault.message))
            });
        }
        differences.other.map_or(Ok(()), |difference| Err(Miss::none(difference)))
    }

    /// A place as the user can find it: on disk if it is there, and else in the new text.
    pub fn shown(&self, views: &Views<'_>, spot: &Spot, origin: Option<&Spot>) -> Outcome<String> {
        let location = |context: Context<'_>, spot: &Spot| Ok(context.location(spot.range(context.db, 0)).to_string());
        match origin.or(views.example_in(&spot.file).map(|example| &example.anchor)) {
            Some(origin) => views.run(HOME, |context| location(Context { addresses: false, ..context }, origin)),
            None => self.run(|context| Ok(location(context, spot)? + " (as it would be)")),
        }
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        let session = self.session.take();
        sage_engine::threads::in_background(move || drop(session));
    }
}

impl Origins {
    pub fn of_view(views: &Views<'_>, view: ViewId) -> Origins {
        Origins(views[view].examples.iter().map(|it| (it.file.clone(), Some(it.text.clone()))).collect())
    }

    /// None for a byte that is new.
    pub fn on_disk(&self, spot: &Spot) -> Option<Spot> {
        match self.0.get(&spot.file) {
            Some(text) => text.as_ref()?.origin(spot.offset),
            None => Some(spot.clone()),
        }
    }

    /// Where the session has a byte of the disk. None if that is gone.
    pub fn inside(&self, on_disk: &Spot) -> Option<Spot> {
        let copy = |(file, text): (&Arc<Path>, &Option<TracedText>)| {
            Some(Spot { file: file.clone(), offset: text.as_ref()?.offset_of(on_disk)? })
        };
        let unchanged = || Some(on_disk.clone()).filter(|it| !self.0.contains_key(&it.file));
        self.0.iter().find_map(copy).or_else(unchanged)
    }
}

/// The view's examples as the changed docs have them. One that is gone is empty.
fn examples_after(views: &Views<'_>, view: ViewId, revision: &Revision) -> Vec<(Arc<Path>, Option<TracedText>)> {
    let (workspace, examples) = (views.session(view).workspace(), &views[view].examples);
    if examples.is_empty() {
        return Vec::new();
    }
    let sources = revision.files.keys().chain(examples.iter().map(|example| &example.source));
    let mut found = FxHashMap::default();
    for file in sources.map(|file| revision.path_after(file)).collect::<FxHashSet<_>>() {
        let Some(text) = revision.text(&file, views) else { continue };
        for block in blocks(&file, &text, |included| revision.text(&included.into(), views)) {
            found.extend(markdown::examples(&block.markdown).into_iter().map(|it| (it.anchor.clone(), it)));
        }
    }
    let after = |anchor: &Spot, library: &Crate| {
        found.get(&Some(anchor.clone())).map(|it| program(&it.code, library, it.edition)).unwrap_or_default()
    };
    examples.iter().map(|it| (it.file.clone(), Some(after(&it.anchor, &workspace.graph()[it.library])))).collect()
}
