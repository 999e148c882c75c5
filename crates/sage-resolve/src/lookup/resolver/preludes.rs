//! The names that are in scope around every module: crates, primitive types and std's prelude.

use sage_ir::id::DefId;
use sage_syntax::{Edition, Symbol, sym};

use super::{Resolver, Tables};
use crate::Meaning;
use crate::def::{Namespace, Primitive, Visibility};
use crate::doubt::Doubt;
use crate::facts::std_crate;
use crate::lookup::{Binding, Resolution, lacks_prelude};

impl Resolver<'_> {
    /// Without its prelude a module keeps the primitive types, and std's macros.
    pub(super) fn around_module(&mut self, module: DefId, name: Symbol, namespace: Namespace) -> Resolution {
        let may_lose = namespace != Namespace::Macro && Primitive::from_name(name.as_str()).is_none();
        if may_lose && matches!(self.tables, Tables::Finished { .. }) && *lacks_prelude(self.db, module) {
            return Resolution::Missing;
        }
        self.in_preludes(name, namespace)
    }

    pub(super) fn in_preludes(&mut self, name: Symbol, namespace: Namespace) -> Resolution {
        let first = match namespace {
            Namespace::Type => self.extern_crate(name),
            Namespace::Macro => {
                self.header().macro_use.iter().rev().fold(Resolution::Missing, |outcome, (krate, listed)| {
                    let is_listed = listed.is_empty() || listed.contains(&name);
                    outcome.or_else(|| {
                        if is_listed {
                            self.exported(DefId::root(*krate), name, namespace)
                        } else {
                            Resolution::Missing
                        }
                    })
                })
            }
            Namespace::Value => Resolution::Missing,
        };
        let primitive = Primitive::from_name(name.as_str()).filter(|_| namespace == Namespace::Type);
        match primitive {
            Some(primitive) => {
                first.or_else(|| Resolution::Found(Binding::new(Meaning::Primitive(primitive), Visibility::Public)))
            }
            None => first.or_else(|| self.in_std_prelude(name, namespace)),
        }
    }

    fn exported(&mut self, module: DefId, name: Symbol, namespace: Namespace) -> Resolution {
        match self.in_module(module, name, namespace) {
            Resolution::Found(binding) if binding.visibility != Visibility::Public => Resolution::Missing,
            outcome => outcome,
        }
    }

    /// `std`, or `core` without it.
    fn library(&self) -> Option<DefId> {
        std_crate(self.db, self.krate, if self.header().no_std { sym::CORE } else { sym::STD }).map(DefId::root)
    }

    pub(in crate::lookup) fn prelude(&mut self) -> Option<DefId> {
        let Some(path) = &self.header().prelude else {
            let edition = match self.db.graph()[self.krate].edition {
                Edition::E2015 => "rust_2015",
                Edition::E2018 => "rust_2018",
                Edition::E2021 => "rust_2021",
                Edition::E2024 => "rust_2024",
            };
            let library = self.library().filter(|library| library.krate != self.krate)?;
            return ["prelude", edition]
                .into_iter()
                .try_fold(library, |module, name| self.in_module(module, Symbol::new(name), Namespace::Type).def());
        };
        if std::mem::replace(&mut self.is_finding_prelude, true) {
            return None;
        }
        let found = self.path(DefId::root(self.krate), path, Namespace::Type, true).last().and_then(|last| last.def());
        self.is_finding_prelude = false;
        found
    }

    pub(super) fn in_std_prelude(&mut self, name: Symbol, namespace: Namespace) -> Resolution {
        let (library, prelude) = (self.library(), self.prelude());
        if library.is_none() && !self.header().no_core {
            return Resolution::Perhaps(Doubt::new("the sources of the standard library are missing"));
        }
        // Older toolchains keep their macros out of the prelude module, and import them with `#[macro_use]`.
        let root = library.filter(|library| namespace == Namespace::Macro && library.krate != self.krate);
        // A doubt inside std is not passed on: it would make every misspelt name unknown.
        let mut found = [prelude, root].into_iter().flatten().map(|module| self.exported(module, name, namespace));
        found.find(|found| matches!(found, Resolution::Found(_))).unwrap_or(Resolution::Missing)
    }

    pub(super) fn extern_crate(&self, name: Symbol) -> Resolution {
        let (krate, header) = (&self.db.graph()[self.krate], self.header());
        let declared = header.extern_crates.iter().find(|(declared, _)| *declared == name).map(|(_, krate)| *krate);
        let given = || krate.dependency(name).filter(|found| found.in_prelude || name == sym::STD && !header.no_std);
        match declared.or_else(|| Some(given()?.krate)) {
            Some(krate) => Resolution::public(DefId::root(krate)),
            None if Primitive::from_name(name.as_str()).is_some() || krate.is_std() => Resolution::Missing,
            None => krate
                .incomplete
                .as_deref()
                .map_or(Resolution::Missing, |reason| Resolution::Perhaps(Doubt::new(reason))),
        }
    }
}
