//! The cfgs that cargo's `dev` profile decides.

use toml::{Table, Value};

use crate::cargo::manifest::at;

pub(super) struct Subject<'a> {
    pub package: &'a str,
    pub is_member: bool,
    pub is_for_host: bool,
    pub is_test: bool,
}

/// Cargo puts rustflags after the profile's flags, so where they speak they have already had the last word.
pub(super) fn apply(profiles: &Table, subject: &Subject<'_>, rustflags: &[String], cfg: &mut Vec<String>) {
    let is_flagged = |option: &str| rustflags.iter().any(|flag| flag.contains(option));
    let layers = [
        at(profiles, &["dev", "package", subject.package]),
        at(profiles, &["dev", "package", "*"]).filter(|_| !subject.is_member),
        at(profiles, &["dev", "build-override"]).filter(|_| subject.is_for_host),
        profiles.get("dev"),
    ];
    let setting = |key: &str| layers.iter().flatten().find_map(|layer| layer.get(key));
    if setting("debug-assertions").and_then(Value::as_bool) == Some(false) && !is_flagged("debug-assertions") {
        cfg.retain(|option| option != "debug_assertions");
    }
    let must_unwind = subject.is_for_host || subject.is_test;
    if setting("panic").and_then(Value::as_str) == Some("abort") && !must_unwind && !is_flagged("panic=") {
        cfg.retain(|option| !option.starts_with("panic="));
        cfg.push("panic=\"abort\"".to_owned());
    }
}
