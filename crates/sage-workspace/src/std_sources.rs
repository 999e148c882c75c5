//! Finding std's sources, and fetching them once where there are none.

use std::fs;
use std::path::{Path, PathBuf};

use sage_index::{Key, KeyHasher};

use crate::disk::{files_below, is_rust};
use crate::inputs::{Inputs, Probe, hash};
use crate::load::Context;
use crate::process::{self, Limits};
use crate::toolchain::Toolchain;

/// Where `rust-src` puts the sources, in a sysroot and in a conda prefix alike.
const LIBRARY: &str = "lib/rustlib/src/rust/library";

const LIMITS: Limits = Limits::seconds(180);

/// Older versions of std choose their platform's modules with the `cfg-if` crate, and their sources come without it.
const CFG_IF: [(&str, &str); 2] = [
    ("Cargo.toml", "[package]\nname = \"cfg-if\"\nedition = \"2021\"\n[lib]\npath = \"lib.rs\"\n"),
    (
        "lib.rs",
        r"//! Sage's stand-in for the `cfg-if` crate.
#![no_core]

#[macro_export]
macro_rules! cfg_if {
    () => {};
    ({ $($chosen:tt)* }) => { $($chosen)* };
    (if #[cfg($condition:meta $(,)?)] $then:tt $(else $($rest:tt)*)?) => {
        #[cfg($condition)]
        $crate::cfg_if! { $then }
        #[cfg(not($condition))]
        $crate::cfg_if! { $($($rest)*)? }
    };
}
",
    ),
];

pub(crate) struct StdSources {
    pub library: PathBuf,
    /// The folder of the stand-in for `cfg-if`, where this std needs it.
    pub cfg_if: Option<PathBuf>,
    /// Stands for the sources in keys, wherever they lie.
    pub content: String,
}

/// The error says what to run.
pub(crate) fn find(context: &Context, toolchain: &Toolchain, inputs: &mut Inputs) -> Result<StdSources, String> {
    let found = match context.environment.path("RUST_SRC_PATH") {
        Some(named) => {
            let named = crate::canonical(&named);
            inputs.add(Probe::Exists(marker(&named)), &context.environment);
            is_library(&named).then(|| named.clone()).ok_or_else(|| {
                format!("RUST_SRC_PATH must name std's `library` folder, but there is no {}", marker(&named).display())
            })
        }
        None => {
            let found = installed(context, toolchain).map_or_else(|| fetch(context, toolchain), Ok);
            for place in places(context, toolchain) {
                inputs.add(Probe::Exists(marker(&place)), &context.environment);
            }
            found
        }
    };
    let library = crate::canonical(&found?);
    let key = context.store.hasher("std").with(&library).finish();
    let (content, stamps) = context.remember::<_, String>(key, |inputs| {
        // The sources are replaced as a whole, and never edited.
        inputs.add(Probe::Stamp(marker(&library)), &context.environment);
        Ok(digest(&library))
    })?;
    inputs.extend(&stamps);
    let cfg_if = write_cfg_if(context, &library);
    cfg_if.iter().for_each(|folder| inputs.add(Probe::File(folder.join("lib.rs")), &context.environment));
    Ok(StdSources { library, cfg_if, content: format!("{} {content}", toolchain.release) })
}

fn write_cfg_if(context: &Context, library: &Path) -> Option<PathBuf> {
    fs::read_to_string(library.join("std/src/sys/pal/mod.rs")).ok().filter(|text| text.contains("cfg_if!"))?;
    let name = format!("cfg-if-{:08x}", hash(&CFG_IF).short() as u32);
    let folder = crate::canonical(&context.store.area("rust-src", "").writable_folder()?.join(name));
    let _lock = context.store.lock(hash(&CFG_IF));
    fs::create_dir_all(&folder).ok()?;
    for (file, text) in CFG_IF.map(|(name, text)| (folder.join(name), text)) {
        if !fs::read_to_string(&file).is_ok_and(|known| known == text) {
            fs::write(file, text).ok()?;
        }
    }
    Some(folder)
}

pub(crate) fn is_library(folder: &Path) -> bool {
    marker(folder).is_file() && folder.join("std/src/lib.rs").is_file()
}

fn marker(library: &Path) -> PathBuf {
    library.join("core/src/lib.rs")
}

fn places(context: &Context, toolchain: &Toolchain) -> Vec<PathBuf> {
    let fetched = context.store.area("rust-src", "");
    let prefixes = fetched.readable_folders().map(|folder| folder.join(&toolchain.release));
    [toolchain.sysroot.clone()].into_iter().chain(prefixes).map(|prefix| prefix.join(LIBRARY)).collect()
}

fn installed(context: &Context, toolchain: &Toolchain) -> Option<PathBuf> {
    places(context, toolchain).into_iter().find(|place| is_library(place))
}

fn fetch(context: &Context, toolchain: &Toolchain) -> Result<PathBuf, String> {
    if !context.options.offline {
        let _lock = context.store.lock(Key::of(b"rust-src"));
        for source in [fetch_with_rustup, fetch_with_micromamba] {
            if installed(context, toolchain).is_none()
                && let Err(error) =
                    context.options.progress.during("fetching std's sources", || source(context, toolchain))
            {
                tracing::info!("std's sources were not fetched: {error}");
            }
        }
    }
    installed(context, toolchain).ok_or_else(|| {
        format!(
            "std's sources are missing: run `rustup component add rust-src`, or set RUST_SRC_PATH to the `library` \
             folder of Rust {}",
            toolchain.release
        )
    })
}

fn fetch_with_rustup(context: &Context, _: &Toolchain) -> Result<(), String> {
    let rustup = context.environment.program("rustup").ok_or("there is no rustup")?;
    process::run(context.command(&rustup).args(["component", "add", "rust-src"]), LIMITS).into_result().map(drop)
}

fn fetch_with_micromamba(context: &Context, toolchain: &Toolchain) -> Result<(), String> {
    let micromamba = context.environment.program("micromamba").ok_or("there is no micromamba")?;
    let folder = context.store.area("rust-src", "").writable_folder().ok_or("the cache cannot be written")?;
    // Renamed into place, so that an interrupted download is never taken for the sources.
    let scratch = tempfile::tempdir_in(&folder).map_err(|error| error.to_string())?;
    let prefix = scratch.path().join("prefix");
    let mut command = context.environment.command(micromamba, scratch.path());
    command.args(["create", "--yes", "--quiet", "--no-deps", "--override-channels", "--channel", "conda-forge"]);
    command.arg("--prefix").arg(&prefix).arg(format!("rust-src={}", toolchain.release));
    process::run(&mut command, LIMITS).into_result()?;
    let place = folder.join(&toolchain.release);
    _ = fs::remove_dir_all(&place);
    fs::rename(prefix, place).map_err(|error| error.to_string())
}

fn digest(library: &Path) -> Key {
    let mut hasher = KeyHasher::default();
    let sources =
        ["core/src", "alloc/src", "std/src", "proc_macro/src"].map(|folder| files_below(&library.join(folder)));
    for file in sources.iter().flatten().filter(|file| is_rust(file)) {
        hasher.push(&Key::of(&fs::read(file).unwrap_or_default()));
    }
    hasher.finish()
}
