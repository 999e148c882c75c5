//! Stored results about a crate, which may rest on what its macros have read.
//!
//! A result that rests on sources alone lies in `index/`. Any other stays on this machine, since it may hold the value of
//! a variable, and is given out only while its [evidence](super::ledger) holds.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use sage_index::{IndexFile, IndexWriter, Key};
use sage_ir::id::CrateId;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Macros;
use super::call::Call;
use super::ledger::{Account, Evidence, Unwatched, Witness};
use super::reads::{Reads, Unlisted};
use super::runner::Runner;
use super::stored::Scope;
use crate::host::DiskHost;
use crate::inputs::hash;

/// Most of its methods are those of [`sage_index::Store`].
#[derive(Copy, Clone)]
pub struct Results<'a> {
    host: &'a DiskHost,
    macros: &'a Macros,
    krate: CrateId,
}

/// What a private result's key leads to.
#[derive(Serialize, Deserialize)]
struct Pointer {
    value: Key,
    evidence: Vec<Evidence>,
}

/// What some evidence read when it was last found to hold in a worktree.
#[derive(Serialize, Deserialize)]
struct Receipt {
    reads: Reads,
    /// A hash of the values that its variables had.
    values: Key,
}

/// What the macros of a crate's published dependencies have read. A table that stands for the crate's results needs it too.
#[derive(Serialize, Deserialize)]
pub struct Provenance(Basis);

#[derive(Serialize, Deserialize)]
enum Basis {
    SourcesAlone,
    Private(Vec<Evidence>),
}

/// Where a result is to be stored.
enum Place {
    Shared,
    Private(Pointer),
    Nowhere,
}

impl<'a> Results<'a> {
    pub(crate) fn new(host: &'a DiskHost, krate: CrateId) -> Results<'a> {
        host.macros.note_script(host, krate);
        Results { host, macros: &host.macros, krate }
    }

    pub fn file(&self, key: Key) -> Option<IndexFile> {
        self.macros.shared.file(key).or_else(|| self.macros.private.file(self.follow(key)?))
    }

    /// The stored file; else `build` fills it, in one process while the others wait. It is stored only if `build` returns
    /// true: a degraded result is used and forgotten.
    pub fn file_or_build(&self, key: Key, build: impl FnOnce(&mut IndexWriter) -> bool) -> Option<IndexFile> {
        self.file(key).or_else(|| {
            let _lock = self.macros.shared.lock(key);
            self.file(key).or_else(|| {
                let mut writer = IndexWriter::default();
                let is_healthy = build(&mut writer);
                if is_healthy { self.put_file(key, writer.finish()) } else { IndexFile::from_bytes(writer.finish()) }
            })
        })
    }

    pub fn put_file(&self, key: Key, bytes: Vec<u8>) -> Option<IndexFile> {
        match self.place(key) {
            Place::Shared => self.macros.shared.put_file(key, bytes),
            Place::Private(pointer) => {
                let file = self.macros.private.put_file(pointer.value, bytes);
                self.put_pointer(key, pointer);
                file
            }
            Place::Nowhere => IndexFile::from_bytes(bytes),
        }
    }

    pub fn blob<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        self.follow(key).and_then(|value| self.macros.private.blob(value)).or_else(|| self.macros.shared.blob(key))
    }

    pub fn put_blob<T: Serialize>(&self, key: Key, value: &T) {
        match self.place(key) {
            Place::Shared => {
                self.macros.shared.put_blob(key, value);
                // Its evidence no longer holds, and would be tried by every process.
                if self.pointer(key).is_some() {
                    self.macros.private.put_blob(key, &None::<Pointer>);
                }
            }
            Place::Private(pointer) => {
                self.macros.private.put_blob(pointer.value, value);
                self.put_pointer(key, pointer);
            }
            Place::Nowhere => {}
        }
    }

    /// Keeps the crate's results, and those of its dependents, out of `index/` from now on.
    pub fn make_private(&self) {
        self.macros.ledger.lock().make_private(&self.macros.graph, self.krate);
    }

    /// None if the crate's results hold in no other process.
    pub fn provenance(&self) -> Option<Provenance> {
        let callers: Vec<CrateId> = {
            let ledger = self.macros.ledger.lock();
            if ledger.unrepeatable.contains(&self.krate) {
                return None;
            }
            if !ledger.private.contains(&self.krate) {
                return Some(Provenance(Basis::SourcesAlone));
            }
            ledger.accounts.keys().copied().collect()
        };
        let seen = self.with_dependencies();
        let evidence = callers.into_iter().filter(|caller| seen.contains(caller)).map(|caller| self.evidence(caller));
        Some(Provenance(Basis::Private(evidence.collect::<Option<_>>()?)))
    }

    /// Whether it holds. If so, all that is stored from then on has it too.
    pub fn adopt(&self, provenance: &Provenance) -> bool {
        match &provenance.0 {
            Basis::SourcesAlone => true,
            Basis::Private(evidence) => self.adopt_evidence(evidence),
        }
    }

    fn pointer(&self, key: Key) -> Option<Pointer> {
        self.macros.private.blob::<Option<Pointer>>(key)?
    }

    fn put_pointer(&self, key: Key, pointer: Pointer) {
        // The value's key is a hash of the evidence. Reading a file is cheaper than writing it.
        if self.pointer(key).is_none_or(|stored| stored.value != pointer.value) {
            self.macros.private.put_blob(key, &Some(pointer));
        }
    }

    fn witnesses(&self, key: Key) -> Option<Vec<Witness>> {
        self.macros.private.blob(key)
    }

    fn account(&self, caller: CrateId) -> Option<Account> {
        self.macros.ledger.lock().accounts.get(&caller).cloned()
    }

    /// The key of the private value, if its evidence holds.
    fn follow(&self, key: Key) -> Option<Key> {
        self.pointer(key).filter(|pointer| self.adopt_evidence(&pointer.evidence)).map(|pointer| pointer.value)
    }

    fn adopt_evidence(&self, all: &[Evidence]) -> bool {
        let Some(reads) = all.iter().map(|it| self.verified(*it)).collect::<Option<Vec<Reads>>>() else { return false };
        let mut ledger = self.macros.ledger.lock();
        ledger.make_private(&self.macros.graph, self.krate);
        for (evidence, reads) in all.iter().zip(&reads) {
            let account = ledger.account(&self.macros.graph, evidence.caller);
            if account.adopted.insert(evidence.witnesses) {
                account.reads.extend(reads);
            }
        }
        true
    }

    /// What the calls read today, if they still give the same.
    fn verified(&self, evidence: Evidence) -> Option<Reads> {
        let verdict = self.macros.verdicts.lock().entry(evidence).or_default().clone();
        let verify = || {
            let receipt: Option<Receipt> = self.macros.private.blob(self.receipt_key(evidence)?);
            let holds = |it: &Receipt| it.values == self.values(evidence, &it.reads) && it.reads.files.hold();
            if let Some(receipt) = receipt.filter(holds) {
                return Some(receipt.reads);
            }
            let reads = self.replay(evidence)?;
            self.put_receipt(evidence, &reads);
            Some(reads)
        };
        verdict.get_or_init(verify).clone()
    }

    fn replay(&self, evidence: Evidence) -> Option<Reads> {
        let mut reads = Reads::default();
        for witness in self.witnesses(evidence.witnesses)? {
            let call: Call = self.macros.private.blob(witness.call)?;
            let expansion = self.macros.expansion(self.host, &call, &|question| witness.answers.get(question));
            if expansion.is_unrepeatable || hash(&expansion.output) != witness.output {
                return None;
            }
            reads.extend(&expansion.reads);
            if expansion.reads.unlisted == Unlisted::Files {
                self.macros.record(self.host, &call, &expansion);
            }
        }
        Some(reads)
    }

    /// None if the caller is not in the graph.
    fn receipt_key(&self, evidence: Evidence) -> Option<Key> {
        let caller = self.macros.graph.crates.get(&evidence.caller)?;
        Some(hash(&(evidence.witnesses, &self.macros.snapshot.root, &caller.folder)))
    }

    fn values(&self, evidence: Evidence, reads: &Reads) -> Key {
        self.macros.key_in_scope(self.host, evidence.witnesses, evidence.caller, &Scope::of(reads))
    }

    fn put_receipt(&self, evidence: Evidence, reads: &Reads) {
        if let Some(key) = self.receipt_key(evidence).filter(|_| reads.unlisted == Unlisted::Nothing) {
            self.macros.private.put_blob(key, &Receipt { reads: reads.clone(), values: self.values(evidence, reads) });
        }
    }

    fn place(&self, key: Key) -> Place {
        match self.provenance() {
            Some(Provenance(Basis::SourcesAlone)) => Place::Shared,
            Some(Provenance(Basis::Private(evidence))) => {
                Place::Private(Pointer { value: hash(&(key, &evidence)), evidence })
            }
            None => Place::Nowhere,
        }
    }

    /// Stores the caller's witnesses, unless they are stored already. None if adopted ones have left the cache.
    fn evidence(&self, caller: CrateId) -> Option<Evidence> {
        let account = self.account(caller)?;
        let named = |witnesses| Evidence { caller, witnesses };
        if let (Some(only), 1, true) = (account.adopted.first(), account.adopted.len(), account.made.is_empty()) {
            return Some(named(*only));
        }
        let adopted: Vec<_> = account.adopted.iter().map(|key| self.witnesses(*key)).collect::<Option<_>>()?;
        let witnesses = account.witnesses(adopted.into_iter().flatten());
        let evidence = named(self.macros.private.hasher("witnesses").with(&witnesses).finish());
        if !account.adopted.contains(&evidence.witnesses) {
            self.macros.private.put_blob(evidence.witnesses, &witnesses);
            self.put_receipt(evidence, &account.reads);
        }
        Some(evidence)
    }

    fn with_dependencies(&self) -> FxHashSet<CrateId> {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![self.krate]);
        while let Some(krate) = pending.pop() {
            if seen.insert(krate) {
                pending.extend(self.macros.graph[krate].dependencies.iter().map(|dependency| dependency.krate));
            }
        }
        seen
    }
}

/// Whether a call that may have read files unseen gives something else now. Each is made again, in a new server.
pub(crate) fn has_changed_unseen(host: &DiskHost) -> bool {
    let macros = &host.macros;
    let unwatched: Vec<Arc<Unwatched>> = macros.ledger.lock().unwatched.values().cloned().collect();
    let runner = Runner::default();
    unwatched.iter().any(|before| {
        let now = macros.run_afresh(host, &runner, &before.call, &|question| before.answers.get(question));
        now.is_none_or(|output| hash(&output) != before.output)
    })
}
