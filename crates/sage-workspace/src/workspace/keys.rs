//! The keys under which what is known of a crate is stored.

use sage_index::Key;
use sage_ir::host::Host;
use sage_ir::id::CrateId;

use super::Workspace;
use crate::inputs::hash;

impl Workspace {
    /// A hash of all that the meaning of a crate depends on, but for the sources of live crates: Sage's build, the
    /// toolchain, the crate's configuration and its build script's output, and the same of its dependencies. It holds no
    /// path. It runs the crate's own script if need be, and another only if a variable or a file now steers that one.
    pub fn configuration_key(&self, krate: CrateId) -> Key {
        self.key_with_script(krate, self.host.script_key(&self.graph[krate]))
    }

    /// The same, but that of its own build script it has only the cfgs, set or declared, and the failure. Whoever uses it
    /// must note each variable and generated file that is read.
    pub fn setting_key(&self, krate: CrateId) -> Key {
        let output = self.host.build_output(&self.graph[krate]);
        self.key_with_script(krate, Some(hash(&(&output.cfg, &output.check_cfg, &output.failure))))
    }

    fn key_with_script(&self, krate: CrateId, script: Option<Key>) -> Key {
        let below = self.host.builds.departures(|| self.jobs(&[krate]));
        let own = self.host.variation.key(krate, |krate| self.snapshot.units.keys.get(&krate).copied());
        self.store.hasher("crate").with(&(own, script, below)).finish()
    }

    /// The key of a crate's index; `None` if it [is live](Workspace::is_live).
    pub fn crate_key(&self, krate: CrateId) -> Option<Key> {
        (!self.is_live(krate)).then(|| self.configuration_key(krate))
    }
}
