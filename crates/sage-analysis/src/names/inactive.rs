//! Why code is inactive, and which flags would turn it on.

use sage_ir::cfg::CfgOption;
use sage_ir::graph::{Crate, CrateOrigin};
use sage_ir::id::DefId;
use sage_ir::tokens::split_commas;
use sage_resolve::{AbsoluteSpan, Db, DefKind, FileRange, def_info, item_span, node_span, resolved_body, written};
use sage_syntax::{Delimiter, Edition, Symbol, Token, TokenKind, lex, sym};

use super::file_items::inner_defs;
use crate::lines::one_line;

/// A target that has each of these options, for the options that only a target can set.
const TARGETS: &[(&str, &[&str])] = &[
    ("x86_64-unknown-linux-gnu", &["unix", "linux", "gnu", "x86_64", "64", "little"]),
    ("x86_64-pc-windows-msvc", &["windows", "msvc", "pc"]),
    ("aarch64-apple-darwin", &["macos", "apple", "aarch64"]),
    ("aarch64-apple-ios", &["ios"]),
    ("aarch64-linux-android", &["android"]),
    ("wasm32-unknown-unknown", &["wasm32", "wasm", "unknown"]),
    ("wasm32-wasip1", &["wasi"]),
    ("wasm32-unknown-emscripten", &["emscripten"]),
    ("x86_64-unknown-freebsd", &["freebsd"]),
    ("x86_64-unknown-netbsd", &["netbsd"]),
    ("x86_64-unknown-openbsd", &["openbsd"]),
    ("x86_64-unknown-illumos", &["illumos"]),
    ("x86_64-unknown-linux-musl", &["musl"]),
    ("i686-unknown-linux-gnu", &["x86", "32"]),
    ("thumbv7em-none-eabi", &["none", "arm"]),
    ("riscv64gc-unknown-linux-gnu", &["riscv64"]),
    ("powerpc64-unknown-linux-gnu", &["powerpc64", "big"]),
];

/// Conditions nested deeper than this get no advice.
const DEEPEST_CONDITION: usize = 64;

/// One line that names the condition and, where there are any, the flags that meet it.
pub(crate) fn explain(krate: &Crate, condition: &str) -> String {
    let mut flags: Vec<String> = needed(krate, condition).into_iter().map(|change| change.flag).collect();
    flags.dedup();
    let condition = one_line(condition);
    if flags.is_empty() {
        format!("this code is inactive: it needs `cfg({condition})`")
    } else {
        format!("this code is inactive: it needs `cfg({condition})`; try `{}`", flags.join(" "))
    }
}

/// Whether any flags would make the condition hold.
pub(crate) fn can_be_met(krate: &Crate, condition: &str) -> bool {
    !needed(krate, condition).is_empty()
}

/// Changes the crate's options so that the condition holds. Returns whether any flag would do the same.
pub(crate) fn assume(krate: &mut Crate, condition: &str) -> bool {
    let changes = needed(krate, condition);
    for change in changes.iter().filter(|change| change.is_wanted) {
        krate.cfg.retain(|set| !excludes(change.option, *set));
    }
    for change in &changes {
        krate.cfg.retain(|set| *set != change.option);
        if change.is_wanted {
            krate.cfg.push(change.option);
        }
    }
    !changes.is_empty()
}

/// Whether a target that has the first option may well lack the second, which this one has.
fn excludes(wanted: CfgOption, set: CfgOption) -> bool {
    let names_system = |option: CfgOption| {
        matches!(
            option.name.as_str(),
            "unix" | "windows" | "target_os" | "target_family" | "target_env" | "target_vendor"
        )
    };
    let word = |option: CfgOption| option.value.unwrap_or(option.name).as_str();
    match wanted.name.as_str() {
        _ if word(set) == word(wanted) => false,
        "target_arch" | "target_pointer_width" | "target_endian" | "target_env" => set.name == wanted.name,
        _ if word(set) == "unix" => {
            names_system(wanted)
                && matches!(word(wanted), "windows" | "wasi" | "wasm" | "none" | "unknown" | "hermit" | "uefi")
        }
        _ => names_system(wanted) && names_system(set),
    }
}

/// One option to set or to clear, and the flag that does it.
struct Change {
    option: CfgOption,
    is_wanted: bool,
    flag: String,
}

fn needed(krate: &Crate, condition: &str) -> Vec<Change> {
    changes(krate, &lex(condition, Edition::E2021).tokens, true, 0).unwrap_or_default()
}

/// What gives a predicate the value `wanted`: nothing if it has that value, `None` if no flags would.
fn changes(krate: &Crate, predicate: &[Token], wanted: bool, depth: usize) -> Option<Vec<Change>> {
    let (first, rest) = predicate.split_first().filter(|_| depth < DEEPEST_CONDITION)?;
    let name = first.ident()?;
    let operands = match rest {
        [open, inner @ .., _] if open.kind == TokenKind::Open(Delimiter::Paren) => split_commas(inner),
        [] => return option_change(krate, CfgOption { name, value: None }, wanted),
        [_, value] => {
            let value = Some(Symbol::new(value.symbol().as_str().trim_matches('"')));
            return option_change(krate, CfgOption { name, value }, wanted);
        }
        _ => return None,
    };
    let wanted = wanted != (name == sym::NOT);
    let each = operands.map(|operand| changes(krate, operand, wanted, depth + 1));
    if (name == sym::ANY_OF) == wanted {
        each.flatten().min_by_key(Vec::len)
    } else {
        each.collect::<Option<Vec<_>>>().map(|all| all.into_iter().flatten().collect())
    }
}

fn option_change(krate: &Crate, option: CfgOption, wanted: bool) -> Option<Vec<Change>> {
    if (option.name == sym::TRUE || krate.cfg.contains(&option)) == wanted {
        return Some(Vec::new());
    }
    let value = option.value.map(Symbol::as_str);
    let flag = match (option.name.as_str(), value) {
        ("true" | "false" | "test", None) => return None,
        ("feature", Some(feature)) if wanted => {
            krate.declared_features.iter().find(|declared| *declared == feature)?;
            match krate.origin {
                CrateOrigin::Member => format!("--features {feature}"),
                _ => format!("--features {}/{feature}", krate.package),
            }
        }
        ("feature", _) => "--no-default-features".to_owned(),
        (name, _) if matches!(name, "unix" | "windows") || name.starts_with("target_") => {
            let word = value.unwrap_or(name);
            let fits = |(_, words): &&(&str, &[&str])| words.contains(&word) == wanted;
            let target = TARGETS.iter().skip(usize::from(!wanted && word != "windows")).find(fits);
            format!("--target {}", target.map_or("<TRIPLE>", |(triple, _)| triple))
        }
        _ if !wanted => return None,
        (name, None) => format!("--cfg {name}"),
        (name, Some(value)) => format!("--cfg {}", shlex::try_quote(&format!("{name}=\"{value}\"")).ok()?),
    };
    Some(vec![Change { option, is_wanted: wanted, flag }])
}

/// A token of each inactive item and statement in these items.
pub(crate) fn inactive_parts(db: &dyn Db, roots: Vec<DefId>) -> Vec<FileRange> {
    let (mut found, mut pending) = (Vec::new(), roots);
    while let Some(def) = pending.pop() {
        let spans: Vec<_> = match def_info(db, def).kind {
            DefKind::Inactive => item_span(db, def).into_iter().collect(),
            DefKind::Variant(_) => Vec::new(),
            _ => {
                pending.extend(inner_defs(db, def));
                resolved_body(db, def).code.inactive.iter().filter_map(|(span, _)| node_span(db, def, *span)).collect()
            }
        };
        // A macro may have put the condition before it.
        let ends = spans.into_iter().map(|span| AbsoluteSpan { start: span.end.saturating_sub(1), ..span });
        found.extend(ends.filter_map(|end| Some(written(db, end).filter(|it| !it.in_definition)?.range)));
    }
    found
}
