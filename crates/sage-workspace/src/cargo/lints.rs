//! What cargo tells rustc about lints and expected cfgs, from a manifest and from rustflags.

use std::cmp::Reverse;

use sage_ir::cfg::CfgOption;
use sage_ir::lint::{LintFlags, LintLevel};
use toml::Value;

use super::manifest::{self, RootManifest, at, strings};
use super::package::Package;
use super::rustflags;

/// `root` is that of the package's own workspace. Only `[lints.rust]` counts: rustc ignores the lints of other tools.
pub(crate) fn of_manifest(package: &Package, root: &RootManifest) -> LintFlags {
    let own = manifest::read(&package.manifest_path);
    let table = match at(&own, &["lints", "workspace"]).and_then(Value::as_bool) {
        Some(true) => at(&root.table, &["workspace", "lints", "rust"]),
        _ => at(&own, &["lints", "rust"]),
    };
    let mut entries: Vec<(&String, &Value)> = table.and_then(Value::as_table).into_iter().flatten().collect();
    entries
        .sort_by_key(|&(name, entry)| (entry.get("priority").and_then(Value::as_integer).unwrap_or(0), Reverse(name)));
    let level = |(name, entry): (&String, &Value)| {
        Some((LintLevel::of_attribute(entry.get("level").unwrap_or(entry).as_str()?)?, name.replace('-', "_")))
    };

    let features: Vec<String> = package.features.keys().map(|feature| format!("\"{feature}\"")).collect();
    let mut check_cfg = vec!["cfg(docsrs, test)".to_owned(), format!("cfg(feature, values({}))", features.join(", "))];
    check_cfg.extend(strings(table.and_then(|table| table.get("unexpected_cfgs")?.get("check-cfg"))));
    LintFlags {
        levels: entries.into_iter().filter_map(level).collect(),
        check_cfg: check_cfg.into(),
        ..LintFlags::default()
    }
}

pub(crate) fn add_rustflags(lints: &mut LintFlags, flags: &[String]) {
    for (option, value) in rustflags::options(flags) {
        let named = |level| (level, value.replace('-', "_"));
        match option {
            // Of several, rustc takes the first.
            "cap-lints" => lints.cap = lints.cap.or(LintLevel::of_attribute(value)),
            "cfg" => lints.flagged_cfg.push(CfgOption::parse(value)),
            "check-cfg" => lints.check_cfg.push(value.to_owned()),
            "force-warn" => lints.levels.push(named(LintLevel::ForceWarn)),
            _ => lints.levels.extend(LintLevel::of_attribute(option).map(named)),
        }
    }
}
