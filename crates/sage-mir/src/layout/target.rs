//! The sizes and alignments of the scalars of a crate's target, as its cfg tells them.

use ra_ap_rustc_abi::{AddressSpace, Integer, TargetDataLayout};
use sage_ir::cfg::CfgOption;
use sage_ir::id::CrateId;
use sage_resolve::{crate_cfg, query};
use sage_syntax::Symbol;

query! {
    /// None for a 16-bit target.
    pub(crate) fn target(db, krate: CrateId) -> Option<TargetDataLayout> {
        let cfg = crate_cfg(db, krate);
        let is = |name, value| cfg.0.contains(&CfgOption { name: Symbol::new(name), value: Some(Symbol::new(value)) });
        let scalars = if is("target_arch", "s390x") {
            "p:64:64-i64:64-i128:64"
        } else if is("target_pointer_width", "64") {
            "p:64:64-i64:64-i128:128"
        } else if is("target_arch", "x86") && !is("target_os", "windows") && !is("target_os", "uefi") {
            "p:32:32-i64:32-f64:32-i128:128"
        } else if is("target_arch", "x86") || is("target_arch", "wasm32") {
            "p:32:32-i64:64-i128:128"
        } else if is("target_pointer_width", "32") {
            "p:32:32-i64:64-i128:64"
        } else {
            return None;
        };
        let text = format!("{}-{scalars}", if is("target_endian", "big") { "E" } else { "e" });
        let mut target = TargetDataLayout::parse_from_llvm_datalayout_string(&text, AddressSpace::ZERO).ok()?;
        if is("target_arch", "arm") && is("target_os", "none") {
            target.c_enum_min_size = Integer::I8;
        }
        Some(target)
    }
}
