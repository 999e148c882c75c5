//! Std's crates, as their manifests describe them.

use std::collections::BTreeMap;
use std::path::Path;

use sage_ir::cfg::CfgOption;
use sage_ir::graph::{Crate, CrateOrigin, Dependency, TargetKind};
use sage_ir::id::CrateId;
use sage_ir::lint::LintFlags;
use sage_syntax::Symbol;

use super::Planner;
use crate::cargo::manifest::RootManifest;
use crate::cargo::package::edition;
use crate::cargo::platforms::Platform;
use crate::cargo::unaided;
use crate::std_sources::StdSources;

/// What any crate may name, each after those that it depends on.
const PUBLIC: [&str; 5] = ["core", "alloc", "std", "proc_macro", "test"];

/// Linked into programs, but never named by std's code.
const RUNTIME: [&str; 3] = ["compiler_builtins", "panic_abort", "panic_unwind"];

/// Stand-ins through which std's dependencies name `core`, `alloc` and `std`.
const STAND_IN: &str = "rustc-std-workspace-";

struct Sysroot<'a> {
    sources: &'a StdSources,
    platform: Platform,
    added: BTreeMap<String, Option<CrateId>>,
}

impl Planner<'_> {
    /// The dependencies that every crate has. Std is compiled already, so no flag of the user's changes it.
    pub(super) fn sysroot(&mut self, triple: &str) -> Result<Vec<Dependency>, String> {
        let Ok(sources) = self.sources else { return Ok(Vec::new()) };
        if let Some(known) = self.sysroots.get(triple) {
            return Ok(known.clone());
        }
        let cfg = self.toolchain.cfg(self.context, triple, &["-O".to_owned()], true)?;
        let platform = Platform { triple: triple.to_owned(), cfg, ..Platform::default() };
        let mut sysroot = Sysroot { sources, platform, added: BTreeMap::new() };
        let dependency = |name: &str| {
            let krate = sysroot.add(self, name, &sources.library.join(name))?;
            Some(Dependency { name: Symbol::new(name), krate, in_prelude: name == "core" })
        };
        let dependencies: Vec<Dependency> = PUBLIC.into_iter().filter_map(dependency).collect();
        self.sysroots.insert(triple.to_owned(), dependencies.clone());
        Ok(dependencies)
    }
}

impl Sysroot<'_> {
    fn add(&mut self, planner: &mut Planner<'_>, name: &str, folder: &Path) -> Option<CrateId> {
        if let Some(&known) = self.added.get(name) {
            return known;
        }
        self.added.insert(name.to_owned(), None);
        let package = unaided::package(folder, &RootManifest::at(&self.sources.library));
        let library = package.library()?;

        let (mut dependencies, mut missing) = (Vec::new(), Vec::new());
        for declared in package.dependencies.iter().filter(|declared| declared.kind.is_none()) {
            let applies = declared.target.as_ref().is_none_or(|condition| self.platform.meets(condition));
            let stood_for = declared.name.strip_prefix(STAND_IN);
            if !applies || RUNTIME.contains(&&*declared.name) || (declared.optional && stood_for.is_none()) {
                continue;
            }
            let folder = stood_for.map(|name| self.sources.library.join(name)).or_else(|| declared.path.clone());
            let folder = folder.or_else(|| self.sources.cfg_if.clone().filter(|_| declared.name == "cfg-if"));
            match folder.and_then(|folder| self.add(planner, stood_for.unwrap_or(&declared.name), &folder)) {
                Some(krate) => {
                    let name = declared.key().replace('-', "_");
                    dependencies.push(Dependency { name: Symbol::new(&name), krate, in_prelude: name != "std" });
                }
                None => missing.push(declared.key()),
            }
        }

        let mut cfg: Vec<CfgOption> = self.platform.cfg.iter().map(|option| CfgOption::parse(option)).collect();
        let mut env = package.variables();
        env.insert("CARGO_CRATE_NAME".to_owned(), library.crate_name());
        if name == "std" {
            // All that its build script does on the targets that have a full std.
            cfg.push(CfgOption::parse("backtrace_in_libstd"));
            let architecture = cfg.iter().find(|option| option.name.as_str() == "target_arch").and_then(|it| it.value);
            env.insert("STD_ENV_ARCH".to_owned(), architecture.unwrap_or_default().to_string());
        }
        cfg.sort_unstable();
        let krate = Crate {
            id: CrateId(0),
            name: Symbol::new(&library.crate_name()),
            package: package.name.clone(),
            version: package.version.clone(),
            target: library.name.clone(),
            kind: TargetKind::Library,
            is_test: false,
            is_program: false,
            origin: CrateOrigin::Std { content: self.sources.content.clone() },
            edition: edition(&library.edition),
            folder: if folder.starts_with(&self.sources.library) { &self.sources.library } else { folder }.to_owned(),
            root_file: library.src_path.clone(),
            cfg,
            declared_features: Vec::from_iter(package.features.keys().cloned()).into(),
            env: env.into(),
            dependencies,
            allows_features: true,
            incomplete: (!missing.is_empty()).then(|| format!("std's sources come without {}", missing.join(", "))),
            has_build_script: false,
            lints: LintFlags::silenced(),
        };
        let id = planner.intern(krate, self.platform.name());
        self.added.insert(name.to_owned(), Some(id));
        Some(id)
    }
}
