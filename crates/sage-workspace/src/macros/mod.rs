//! Running proc macros, and keeping their outputs for as long as all that they read stays the same.

mod call;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod getenv;
mod launcher;
mod ledger;
mod library;
mod outside;
mod positions;
mod protocol;
mod reads;
mod results;
mod runner;
mod server;
mod spans;
mod stored;
#[cfg_attr(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))), path = "untraced.rs")]
mod trace;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod tracee;
mod variables;
mod wire;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use sage_index::{Key, Store};
use sage_ir::graph::{Crate, CrateGraph};
use sage_ir::host::{Host, Obstacle, Outside, ProcMacroCall};
use sage_ir::id::CrateId;
use sage_syntax::{Mark, Token, TokenKind};

use self::call::{Call, Expansion, Output};
use self::launcher::Launcher;
use self::ledger::{Evidence, Ledger, Unwatched, Witness};
use self::library::Abilities;
use self::outside::States;
use self::positions::Oracle;
use self::protocol::Format;
use self::reads::{Reads, Unlisted};
pub(crate) use self::results::has_changed_unseen;
pub use self::results::{Provenance, Results};
use self::runner::{Job, Runner};
use self::spans::CALLING_CRATE;
use self::variables::Caller;
use crate::environment::Environment;
use crate::host::DiskHost;
use crate::inputs::{Inputs, hash};
use crate::snapshot::Snapshot;

/// What some evidence reads today, or nothing if it no longer holds.
type Verdict = Arc<OnceLock<Option<Reads>>>;

pub(crate) struct Macros {
    snapshot: Arc<Snapshot>,
    graph: Arc<CrateGraph>,
    /// The `index/` of the cache, which users copy to other machines.
    shared: Store,
    private: Store,
    launcher: Launcher,
    runner: Runner,
    callers: Mutex<FxHashMap<CrateId, Arc<Caller>>>,
    /// The crates whose build scripts have been looked at.
    scripts: Mutex<FxHashSet<CrateId>>,
    /// The latest expansion of each call that another process could not use, with the call's key.
    unstored: Mutex<FxHashMap<(CrateId, Mark), (Key, Expansion)>>,
    ledger: Mutex<Ledger>,
    verdicts: Mutex<FxHashMap<Evidence, Verdict>>,
    states: States,
}

/// A compiled proc-macro crate.
pub(crate) struct Provider<'a> {
    pub library: &'a Path,
    pub identity: Key,
}

impl Macros {
    pub fn new(snapshot: Arc<Snapshot>, graph: Arc<CrateGraph>, environment: Environment, store: &Store) -> Macros {
        Macros {
            launcher: Launcher::new(snapshot.clone(), environment),
            snapshot,
            graph,
            shared: store.clone(),
            private: store.area("workspaces", crate::BUILD),
            runner: Runner::default(),
            callers: Mutex::default(),
            scripts: Mutex::default(),
            unstored: Mutex::default(),
            ledger: Mutex::default(),
            verdicts: Mutex::default(),
            states: States::new(),
        }
    }

    pub fn expand(&self, host: &DiskHost, call: &ProcMacroCall<'_>) -> (Output, Vec<Outside>) {
        let root = self.is_compiled_from_root(call.caller).then_some(&*self.snapshot.root);
        let oracle = |question| positions::answer(question, call.locate, root);
        if host.macros_hold_variables(call.provider.id) {
            self.ledger.lock().make_private(&self.graph, call.caller.id);
        }
        let owned = Call::new(call);
        let expansion = self.expansion(host, &owned, &oracle);
        let outside = self.report(host, &owned, &expansion);
        self.record(host, &owned, &expansion);
        let mut output = expansion.output;
        for token in output.iter_mut().flatten().filter(|token| token.crate_number() == Some(CALLING_CRATE)) {
            *token = Token::dollar_crate(call.caller.id.0, token.edition, token.start).with_mark(token.mark);
        }
        (output, outside)
    }

    /// The files that macros were seen to read, for this process or for the stored results that it uses, and those whose
    /// state has been asked for.
    pub fn inputs(&self) -> Vec<Arc<Inputs>> {
        let of_evidence = self.ledger.lock().inputs();
        [of_evidence, self.states.inputs()].concat()
    }

    /// Whether the path is that of a stored result that stays on this machine.
    pub fn holds_privately(&self, path: &Path) -> bool {
        self.private.holds(path)
    }

    /// The server's protocol version.
    pub fn handshake(&self) -> Result<u32, String> {
        Ok(self.launcher.start(Format::Json)?.protocol.version)
    }

    /// A stored one if all that it read is the same, else a new one.
    fn expansion(&self, host: &DiskHost, call: &Call, oracle: Oracle<'_>) -> Expansion {
        self.try_expansion(host, call, oracle).unwrap_or_else(|obstacle| Expansion::pure(Err(obstacle.into())))
    }

    fn try_expansion(&self, host: &DiskHost, call: &Call, oracle: Oracle<'_>) -> Result<Expansion, Obstacle> {
        let provider = host.provider(call.provider)?;
        // The mark is part of it, so that two equal calls are two runs, as they are for rustc.
        let parts = (provider.identity, call.name, call.kind, call.argument_count, call.mark, call.site_mark);
        let key = self.shared.hasher("expansion").with(&parts).with(&call.tokens).finish();
        if let Some(found) = self.find(host, call, key, oracle) {
            return Ok(found);
        }
        if self.snapshot.no_build {
            return Err(Obstacle::NotBuilt("`--no-build` is set".to_owned()));
        }
        let caller = self.caller(host, &self.graph[call.caller]);
        let job = self.job(call, &provider, &caller, oracle);
        let slot = self.runner.slot(&job);
        let mut slot = slot.lock();
        // Another thread may have made the same call meanwhile, and both must go on with the same names.
        if let Some(found) = self.find(host, call, key, &|_| None) {
            return Ok(found);
        }
        let mut expansion = self.runner.run(&self.launcher, &mut slot, &job);
        if let Some(failure) = caller.script_failure.as_ref().filter(|_| !expansion.reads.variables.is_empty()) {
            return Err(Obstacle::NotBuilt(failure.clone()));
        }
        expansion.reads.folder |= expansion.output.as_ref().is_ok_and(|output| names_folder(output, job.folder));
        self.keep(host, call, key, &expansion);
        Ok(expansion)
    }

    /// Without a look at what is stored, and without storing anything.
    fn run_afresh(&self, host: &DiskHost, runner: &Runner, call: &Call, oracle: Oracle<'_>) -> Option<Output> {
        let (provider, caller) = (host.provider(call.provider).ok()?, self.caller(host, &self.graph[call.caller]));
        let job = Job { is_editable: false, ..self.job(call, &provider, &caller, oracle) };
        Some(runner.run(&self.launcher, &mut runner.slot(&job).lock(), &job).output)
    }

    fn job<'a>(&'a self, call: &'a Call, provider: &Provider<'a>, caller: &'a Caller, oracle: Oracle<'a>) -> Job<'a> {
        let krate = &self.graph[call.caller];
        Job {
            call,
            library: provider.library,
            abilities: self.abilities(provider),
            provider_edition: self.graph[call.provider].edition,
            variables: &caller.variables,
            folder: if self.is_compiled_from_root(krate) { &self.snapshot.root } else { &krate.folder },
            oracle,
            is_editable: krate.is_editable(),
        }
    }

    /// Enters in the ledger what follows from a call that rests on more than its input.
    fn record(&self, host: &DiskHost, call: &Call, expansion: &Expansion) {
        if expansion.is_pure() {
            return;
        }
        if expansion.reads.unlisted == Unlisted::Files && !expansion.is_unrepeatable && !expansion.is_transient() {
            let place = (call.caller, call.mark, (call.mark == Mark::ROOT).then(|| hash(call)));
            let (answers, output) = (expansion.answers.clone(), hash(&expansion.output));
            self.ledger.lock().unwatched.insert(place, Arc::new(Unwatched { call: call.clone(), answers, output }));
        }
        if host.live.contains(&call.caller) {
            return;
        }
        if expansion.is_unrepeatable {
            self.ledger.lock().make_unrepeatable(&self.graph, call.caller);
        }
        // Nothing is stored that rests on either.
        if !expansion.is_transient() && !self.ledger.lock().unrepeatable.contains(&call.caller) {
            self.add_to_account(call, expansion);
        }
    }

    /// The stored results of the caller and its dependents then carry the call as evidence.
    fn add_to_account(&self, call: &Call, expansion: &Expansion) {
        let key = self.shared.hasher("call").with(call).finish();
        if self.private.blob::<()>(key).is_none() {
            self.private.put_blob(key, call);
        }
        let (answers, output) = (expansion.answers.clone(), hash(&expansion.output));
        let mut ledger = self.ledger.lock();
        let account = ledger.account(&self.graph, call.caller);
        account.reads.extend(&expansion.reads);
        account.add(Witness { call: key, mark: call.mark, answers, output });
    }

    /// What a build script generates may hold the value of a variable too. A published one declares those that it reads.
    fn note_script(&self, host: &DiskHost, krate: CrateId) {
        if !self.graph[krate].has_build_script || self.scripts.lock().contains(&krate) {
            return;
        }
        if self.graph[krate].is_editable() || host.script_reads_variables(krate) {
            self.ledger.lock().make_private(&self.graph, krate);
        }
        self.scripts.lock().insert(krate);
    }

    fn abilities(&self, provider: &Provider<'_>) -> Abilities {
        let key = self.private.hasher("abilities").with(&(provider.identity, provider.library)).finish();
        self.private.blob(key).unwrap_or_else(|| {
            let abilities = Abilities::of(provider.library);
            self.private.put_blob(key, &abilities);
            abilities
        })
    }

    fn caller(&self, host: &DiskHost, krate: &Crate) -> Arc<Caller> {
        if let Some(known) = self.callers.lock().get(&krate.id) {
            return known.clone();
        }
        let caller = Caller::new(krate, &host.build_output(krate));
        self.callers.lock().entry(krate.id).or_insert(Arc::new(caller)).clone()
    }

    /// Cargo starts rustc in the workspace's root for the packages below it, and else in the package's folder.
    fn is_compiled_from_root(&self, krate: &Crate) -> bool {
        krate.is_editable() && krate.folder.starts_with(&self.snapshot.root)
    }
}

/// Whether a literal holds the path. A macro can learn one unseen, as by having it compiled in.
fn names_folder(tokens: &[Token], folder: &Path) -> bool {
    let folder = folder.to_string_lossy();
    let mut literals = tokens.iter().filter(|token| matches!(token.kind, TokenKind::Literal(_)));
    literals.any(|literal| literal.symbol().as_str().contains(&*folder))
}
