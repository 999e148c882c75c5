//! What Sage knows of the target's processor: its calling conventions, features and registers.

mod features;
mod registers;

use sage_ir::cfg::CfgSet;
use sage_ir::id::DefId;
use sage_resolve::{Db, crate_cfg};

pub(crate) use self::features::written_features;
pub(crate) use self::registers::{Class, Storage};

#[derive(Copy, Clone)]
pub(crate) struct Platform<'db> {
    cfg: &'db CfgSet,
    /// Whether the toolchain may have features and registers that the tables lack.
    pub may_know_more: bool,
}

impl<'db> Platform<'db> {
    pub fn of(db: &'db dyn Db, def: DefId) -> Platform<'db> {
        Platform { cfg: crate_cfg(db, def.krate), may_know_more: db.graph().compiler.may_be_newer() }
    }

    /// Takes rustc's `target_arch`.
    pub fn is(self, architecture: &str) -> bool {
        self.cfg.has_value("target_arch", architecture)
    }

    pub fn is_x86(self) -> bool {
        self.is("x86") || self.is("x86_64")
    }

    /// Of the ABIs that only some targets have.
    pub fn has_abi(self, abi: &str) -> bool {
        match abi.strip_suffix("-unwind").unwrap_or(abi) {
            "aapcs" => self.is("arm"),
            "efiapi" => {
                self.is_x86() || ["aarch64", "arm", "loongarch64", "riscv32", "riscv64"].iter().any(|it| self.is(it))
            }
            "fastcall" | "stdcall" => self.is("x86") || self.cfg.has_value("target_family", "windows"),
            "thiscall" => self.is("x86"),
            _ => self.is("x86_64"),
        }
    }

    /// Whether `clobber_abi` takes it. None on a processor without a table.
    pub fn can_clobber(self, abi: &str) -> Option<bool> {
        let is_common = matches!(abi, "C" | "system" | "efiapi");
        self.classes().map(|_| is_common || self.is("x86_64") && matches!(abi, "win64" | "sysv64"))
    }
}
