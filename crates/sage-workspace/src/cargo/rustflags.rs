//! Reads the options of rustc that bear on cfgs and lints, in each of their spellings.

/// Each long name, with its short form if it has one.
const OPTIONS: [(&str, Option<&str>); 9] = [
    ("allow", Some("-A")),
    ("warn", Some("-W")),
    ("deny", Some("-D")),
    ("forbid", Some("-F")),
    ("codegen", Some("-C")),
    ("force-warn", None),
    ("cap-lints", None),
    ("cfg", None),
    ("check-cfg", None),
];

/// Each of those options by its long name, with its value, in order.
pub(super) fn options(flags: &[String]) -> impl Iterator<Item = (&'static str, &str)> {
    let mut flags = flags.iter().map(String::as_str);
    std::iter::from_fn(move || {
        let (name, attached) = flags.find_map(option)?;
        Some((name, attached.or_else(|| flags.next())?))
    })
}

/// The option that a flag starts, with its value if that is in the same word.
fn option(flag: &str) -> Option<(&'static str, Option<&str>)> {
    OPTIONS.into_iter().find_map(|(name, short)| match flag.strip_prefix("--") {
        Some(long) if long == name => Some((name, None)),
        Some(long) => Some((name, Some(long.strip_prefix(name)?.strip_prefix('=')?))),
        None => Some((name, Some(flag.strip_prefix(short?)?).filter(|value| !value.is_empty()))),
    })
}
