//! Why code is inactive, and which flags would turn it on.

use sage_ir::cfg::CfgOption;
use sage_ir::graph::{Crate, CrateOrigin};
use sage_syntax::{Delimiter, Edition, Symbol, Token, TokenKind, lex, sym, trees};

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
    let mut flags = changes(krate, &lex(condition, Edition::E2021).tokens, true, 0).unwrap_or_default();
    flags.dedup();
    let condition = crate::lines::one_line(condition);
    match flags.is_empty() {
        true => format!("this code is inactive: it needs `cfg({condition})`"),
        false => format!("this code is inactive: it needs `cfg({condition})`; try `{}`", flags.join(" ")),
    }
}

/// The flags that give a predicate the value `wanted`: no flags if it has that value, `None` if none would.
fn changes(krate: &Crate, predicate: &[Token], wanted: bool, depth: usize) -> Option<Vec<String>> {
    let (first, rest) = predicate.split_first().filter(|_| depth < DEEPEST_CONDITION)?;
    let name = first.ident()?;
    let operands = match rest {
        [open, inner @ .., _] if open.kind == TokenKind::Open(Delimiter::Paren) => split_at_commas(inner),
        [] => return option_change(krate, CfgOption { name, value: None }, wanted),
        [_, value] => {
            let value = Some(Symbol::new(value.symbol().as_str().trim_matches('"')));
            return option_change(krate, CfgOption { name, value }, wanted);
        }
        _ => return None,
    };
    let wanted = wanted != (name == sym::NOT);
    let each = operands.into_iter().map(|operand| changes(krate, operand, wanted, depth + 1));
    if (name == sym::ANY_OF) == wanted {
        each.flatten().min_by_key(Vec::len)
    } else {
        each.collect::<Option<Vec<_>>>().map(|flags| flags.concat())
    }
}

fn split_at_commas(tokens: &[Token]) -> Vec<&[Token]> {
    let commas = trees(tokens).filter(|(_, tree)| tree[0].is_punct(b',')).map(|(index, _)| index);
    let mut start = 0;
    let parts = commas.chain([tokens.len()]).map(|end| &tokens[std::mem::replace(&mut start, end + 1)..end]);
    parts.filter(|part| !part.is_empty()).collect()
}

fn option_change(krate: &Crate, option: CfgOption, wanted: bool) -> Option<Vec<String>> {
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
    Some(vec![flag])
}
