//! What code is compiled for, and under which flags.

use std::path::Path;

use toml::Table;

use crate::load::Context;
use crate::options::Options;
use crate::toolchain::Toolchain;

pub(crate) struct Platforms {
    /// At least one.
    pub targets: Vec<Platform>,
    pub host: Platform,
    /// Whether a flag or the configuration names the targets. If not, the host is the target.
    pub are_named: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Platform {
    /// Or the path of a JSON file.
    pub triple: String,
    /// As `rustc --print cfg` prints them under `rustflags`.
    pub cfg: Vec<String>,
    pub rustflags: Vec<String>,
    /// How many of them are cargo's own. The others stand for Sage's `--cfg`.
    pub configured_count: usize,
    /// `[target.TRIPLE]` of cargo's configuration.
    pub table: Table,
}

impl Platforms {
    /// Rustflags reach the host's code only where no target is named.
    pub fn find(context: &Context, toolchain: &Toolchain, options: &Options) -> Result<Platforms, String> {
        let Context { configuration, environment, .. } = context;
        let plain = |triple: &str| {
            let triple = if triple == "host-tuple" { &toolchain.host } else { triple };
            let cfg = toolchain.cfg(context, triple, &[], false)?;
            let mut platform = Platform { triple: triple.to_owned(), cfg, ..Platform::default() };
            platform.table = configuration.target_table(platform.name());
            Ok::<_, String>(platform)
        };
        let flagged = |triple: &str| {
            let mut platform = plain(triple)?;
            // Flags can turn on the `cfg` tables that hold more flags. Cargo goes round twice, too.
            for _ in 0..2 {
                let mut rustflags = configuration.rustflags(&platform, environment);
                platform.configured_count = rustflags.len();
                rustflags.extend(options.cfg_flags());
                platform.cfg = toolchain.cfg(context, &platform.triple, &rustflags, false)?;
                platform.rustflags = rustflags;
            }
            Ok::<_, String>(platform)
        };
        let mut named: Vec<String> = options.triples().cloned().collect();
        if named.is_empty() {
            named = configuration.targets(environment);
        }
        if named.is_empty() {
            let host = flagged(&toolchain.host)?;
            return Ok(Platforms { targets: vec![host.clone()], host, are_named: false });
        }
        let targets = named.iter().map(|triple| flagged(triple)).collect::<Result<_, _>>()?;
        Ok(Platforms { targets, host: plain(&toolchain.host)?, are_named: true })
    }
}

impl Platform {
    /// The rustflags that cargo would use by itself.
    pub fn configured_rustflags(&self) -> &[String] {
        &self.rustflags[..self.configured_count]
    }

    /// The triple, or the JSON file's name without its extension.
    pub fn name(&self) -> &str {
        let file = self.triple.strip_suffix(".json").and_then(|path| Path::new(path).file_name()?.to_str());
        file.unwrap_or(&self.triple)
    }

    /// Whether the triple or `cfg(…)` that heads a table applies.
    pub fn meets(&self, condition: &str) -> bool {
        let cfg: Vec<cargo_platform::Cfg> = self.cfg.iter().filter_map(|option| option.parse().ok()).collect();
        condition.parse::<cargo_platform::Platform>().is_ok_and(|condition| condition.matches(self.name(), &cfg))
    }

    /// The table that stands in for the build script of a package with this `links` key.
    pub fn script_override(&self, links: Option<&str>) -> Option<&Table> {
        self.table.get(links?)?.as_table()
    }
}
