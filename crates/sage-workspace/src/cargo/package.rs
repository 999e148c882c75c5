//! Packages, in the shape in which `cargo metadata` prints them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sage_ir::graph::TargetKind;
use sage_syntax::Edition;
use serde::Deserialize;

/// A place in [`Packages::all`].
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PackageIndex(pub usize);

#[derive(Default)]
pub(crate) struct Packages {
    pub all: Vec<Package>,
    pub members: Vec<PackageIndex>,
    /// What cargo selects without `-p`, in the folder where it was asked.
    pub default_members: Vec<PackageIndex>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Package {
    pub id: String,
    pub name: String,
    pub version: String,
    /// `None` for a package given by path.
    pub source: Option<String>,
    pub manifest_path: PathBuf,
    pub targets: Vec<Target>,
    pub features: BTreeMap<String, Vec<String>>,
    pub dependencies: Vec<Declared>,
    pub links: Option<String>,
    /// The registries that it may go to, if not any. `publish = false` is an empty list.
    pub publish: Option<Vec<String>>,
    pub metadata: serde_json::Value,
    pub authors: Vec<String>,
    pub description: Option<String>,
    pub homepage: Option<String>,
    pub repository: Option<String>,
    pub license: Option<String>,
    pub license_file: Option<String>,
    pub readme: Option<String>,
    pub rust_version: Option<String>,
    /// From the lock file.
    #[serde(skip)]
    pub checksum: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Target {
    pub name: String,
    pub kind: Vec<String>,
    pub src_path: PathBuf,
    pub edition: String,
    #[serde(rename = "required-features")]
    pub required_features: Vec<String>,
    pub crate_types: Vec<String>,
    pub test: bool,
    /// From the manifest, since cargo does not print it. Only members have it.
    #[serde(skip)]
    pub bench: bool,
    /// `harness = false`, likewise.
    #[serde(skip)]
    pub lacks_harness: bool,
    /// Whether it is a file outside any package, which may as well be meant as a library.
    #[serde(skip)]
    pub is_lone: bool,
    pub doctest: bool,
}

/// One line of a table of dependencies.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Declared {
    pub name: String,
    pub rename: Option<String>,
    pub kind: Option<DependencyKind>,
    pub optional: bool,
    pub uses_default_features: bool,
    pub features: Vec<String>,
    /// A triple or a `cfg(…)`.
    pub target: Option<String>,
    pub path: Option<PathBuf>,
    #[serde(skip)]
    pub resolved: Option<PackageIndex>,
    /// Cargo warns of such a dependency, and goes on without it.
    #[serde(skip)]
    pub lacks_library: bool,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum DependencyKind {
    Dev,
    Build,
}

impl std::ops::Index<PackageIndex> for Packages {
    type Output = Package;

    fn index(&self, index: PackageIndex) -> &Package {
        &self.all[index.0]
    }
}

impl Package {
    pub fn folder(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(&self.manifest_path)
    }

    pub fn is_editable(&self) -> bool {
        self.source.is_none()
    }

    pub fn library(&self) -> Option<&Target> {
        self.targets.iter().find(|target| matches!(target.kind(), TargetKind::Library | TargetKind::ProcMacro))
    }

    pub fn build_script(&self) -> Option<&Target> {
        self.targets.iter().find(|target| target.kind() == TargetKind::BuildScript)
    }

    pub fn is_proc_macro(&self) -> bool {
        self.library().is_some_and(|library| library.kind() == TargetKind::ProcMacro)
    }

    /// Stands for a published package's sources. A git source ends in its commit.
    pub fn content(&self) -> Option<String> {
        self.checksum.clone().or_else(|| Some(format!("{} {} {}", self.source.as_ref()?, self.name, self.version)))
    }

    /// Its `rust-version`, if that is above this release of rustc. A pre-release counts as the release, as for cargo.
    pub fn needs_newer_rust(&self, release: &str) -> Option<&String> {
        let numbers = |version: &str| {
            let mut numbers = version.split('-').next().unwrap_or_default().split('.');
            [(); 3].map(|()| numbers.next().and_then(|number| number.parse::<u32>().ok()).unwrap_or(0))
        };
        self.rust_version.as_ref().filter(|required| numbers(required) > numbers(release))
    }

    /// What cargo sets for each of the package's crates, but for the paths.
    pub fn variables(&self) -> BTreeMap<String, String> {
        let release = self.version.split('+').next().unwrap_or_default();
        let (numbers, pre) = release.split_once('-').unwrap_or((release, ""));
        let number = |place| numbers.split('.').nth(place);
        let authors = self.authors.join(":");
        let variables = [
            ("NAME", Some(&*self.name)),
            ("VERSION", Some(&*self.version)),
            ("VERSION_MAJOR", number(0)),
            ("VERSION_MINOR", number(1)),
            ("VERSION_PATCH", number(2)),
            ("VERSION_PRE", Some(pre)),
            ("AUTHORS", Some(&*authors)),
            ("DESCRIPTION", self.description.as_deref()),
            ("HOMEPAGE", self.homepage.as_deref()),
            ("REPOSITORY", self.repository.as_deref()),
            ("LICENSE", self.license.as_deref()),
            ("LICENSE_FILE", self.license_file.as_deref()),
            ("README", self.readme.as_deref()),
            ("RUST_VERSION", self.rust_version.as_deref()),
        ];
        variables.map(|(name, value)| (format!("CARGO_PKG_{name}"), value.unwrap_or_default().to_owned())).into()
    }
}

impl Target {
    /// Whether Rust code can depend on this library, which it cannot on one that is only for C.
    pub fn is_linkable(&self) -> bool {
        self.crate_types.is_empty() || self.crate_types.iter().any(|kind| kind != "cdylib" && kind != "staticlib")
    }

    pub fn kind(&self) -> TargetKind {
        match self.kind.first().map_or("", String::as_str) {
            "proc-macro" => TargetKind::ProcMacro,
            "bin" => TargetKind::Binary,
            "test" => TargetKind::Test,
            "example" => TargetKind::Example,
            "bench" => TargetKind::Bench,
            "custom-build" => TargetKind::BuildScript,
            _ => TargetKind::Library,
        }
    }

    pub fn needs_main(&self, is_test: bool) -> bool {
        if is_test {
            self.lacks_harness
        } else {
            (self.is_executable() && !self.is_lone) || self.kind() == TargetKind::BuildScript
        }
    }

    pub fn is_executable(&self) -> bool {
        let is_library_example = self.crate_types.iter().any(|kind| kind != "bin");
        self.kind() == TargetKind::Binary || (self.kind() == TargetKind::Example && !is_library_example)
    }

    pub fn crate_name(&self) -> String {
        self.name.replace('-', "_")
    }
}

impl Declared {
    /// The name that features know it by.
    pub fn key(&self) -> &str {
        self.rename.as_deref().unwrap_or(&self.name)
    }

    /// The name that code knows it by.
    pub fn crate_name(&self, package: &Package) -> Option<String> {
        let library = package.library()?;
        Some(self.rename.as_ref().map_or_else(|| library.crate_name(), |name| name.replace('-', "_")))
    }
}

/// An edition that Sage does not know is read as the newest that it does.
pub(crate) fn edition(year: &str) -> Edition {
    match year {
        "2015" => Edition::E2015,
        "2018" => Edition::E2018,
        "2021" => Edition::E2021,
        _ => Edition::E2024,
    }
}
