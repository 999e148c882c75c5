//! Between a file and the module path that its place in its package suggests.

use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use sage_ir::graph::{Crate, CrateOrigin, TargetKind};
use sage_ir::id::CrateId;
use sage_resolve::{Db, SourceFile, join, query};
use sage_workspace::files::{is_file, is_folder};
use sage_workspace::is_below;

use crate::context::Context;

/// What a name of a file or folder cannot hold as a segment.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.');

/// The files that stand for their folder.
pub(crate) const FOLDER_FILES: [&str; 3] = ["lib.rs", "main.rs", "mod.rs"];

/// The segment for the folder that a build script writes to.
const GENERATED: &str = "OUT_DIR";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FileModule {
    /// A crate of its package.
    pub krate: CrateId,
    pub segments: Vec<String>,
    /// What tells it from another file with the same segments. Nearly always empty.
    pub distinction: String,
}

pub(crate) fn file_module(context: Context<'_>, file: SourceFile) -> Option<FileModule> {
    module_by_folder(context.db, file).clone().or_else(|| {
        let path = file.path(context.db);
        let krate = *context.crates_near(path).first()?;
        let generated = generated_folder(context, krate).filter(|folder| path.starts_with(folder));
        let mut segments = vec![package_name(krate)];
        segments.extend(generated.as_ref().map(|_| GENERATED.to_owned()));
        segments.extend(segments_below(generated.as_ref().unwrap_or(&krate.folder), path));
        Some(FileModule { krate: krate.id, segments, distinction: String::new() })
    })
}

/// The files that a path may start in, each with how many of its segments lead there.
pub(crate) fn files_along(context: Context<'_>, segments: &[String]) -> Vec<(SourceFile, usize)> {
    let (mut paths, mut bases) = (Vec::<(PathBuf, usize)>::new(), Vec::<(PathBuf, usize)>::new());
    for krate in context.crates() {
        if krate.name.as_str() == segments[0] {
            paths.push((krate.root_file.clone(), 1));
            bases.extend(krate.root_file.parent().map(|folder| (folder.to_owned(), 1)));
        } else if package_name(krate) != segments[0] {
            continue;
        }
        bases.push((krate.folder.clone(), 1));
        if segments.get(1).is_some_and(|second| second == GENERATED) {
            bases.extend(generated_folder(context, krate).map(|folder| (folder, 2)));
        }
    }
    for (mut folder, start) in crate::answer::distinct_by(bases, Clone::clone) {
        for taken in start..=segments.len() {
            paths.extend(FOLDER_FILES.map(|name| (folder.join(name), taken)));
            let Some(segment) = segments.get(taken) else { break };
            let name = percent_decode_str(segment).decode_utf8_lossy();
            paths.extend([format!("{name}.rs"), name.to_string()].map(|name| (folder.join(name), taken + 1)));
            folder = join(&folder, Path::new(&*name));
            if !is_folder(&folder) {
                break;
            }
        }
    }
    let found = crate::answer::distinct_by(paths, Clone::clone).into_iter().filter(|(path, _)| is_file(path));
    found.map(|(path, taken)| (context.db.file(&path), taken)).collect()
}

fn generated_folder(context: Context<'_>, krate: &Crate) -> Option<PathBuf> {
    krate.has_build_script.then(|| context.db.host().build_output(krate).env.get(GENERATED).map(PathBuf::from))?
}

query! {
    fn module_by_folder(db, file: SourceFile) -> Option<FileModule> {
        module_in_package(db, file)
    }
}

/// Counts from the root of the package's library, else of its program, else from the package's folder.
fn module_in_package(db: &dyn Db, file: SourceFile) -> Option<FileModule> {
    let (path, crates) = (file.path(db), &db.graph().crates);
    let mut package: Vec<&Crate> = crates.values().filter(|krate| is_below(path, &krate.folder)).collect();
    let deepest = package.iter().map(|krate| krate.folder.as_os_str().len()).max()?;
    package.retain(|krate| krate.folder.as_os_str().len() == deepest);
    let is_main = |krate: &&&Crate| match krate.kind {
        TargetKind::Library | TargetKind::ProcMacro => true,
        TargetKind::Binary => krate.root_file == path || krate.root_file.ends_with("main.rs"),
        _ => false,
    };
    let holding = package.iter().filter(is_main).filter_map(|krate| Some((*krate, krate.root_file.parent()?)));
    let main = holding
        .filter(|(_, base)| is_below(path, base))
        .min_by_key(|(krate, base)| (krate.kind, base.as_os_str().len(), krate.root_file != path, krate.name.as_str()));
    let (krate, segments) = match main {
        Some((krate, _)) if krate.root_file == path => (krate, vec![krate.name.to_string()]),
        Some((krate, base)) => (krate, [vec![krate.name.to_string()], segments_below(base, path)].concat()),
        None => {
            let krate = *package.iter().min_by_key(|krate| (krate.name.as_str() != "std", krate.kind))?;
            (krate, [vec![package_name(krate)], segments_below(&krate.folder, path)].concat())
        }
    };
    let has_namesake = |other: &Crate| other.name == krate.name && other.folder != krate.folder;
    let distinction = match krate.origin {
        CrateOrigin::Published { .. } if crates.values().any(has_namesake) => krate.version.clone(),
        _ if path.ends_with("main.rs") && krate.root_file != path => "main".to_owned(),
        _ => String::new(),
    };
    Some(FileModule { krate: krate.id, segments, distinction })
}

fn package_name(krate: &Crate) -> String {
    escaped(krate.package.replace('-', "_").as_bytes())
}

fn escaped(name: &[u8]) -> String {
    percent_encode(name, ESCAPED).to_string()
}

fn segments_below(base: &Path, path: &Path) -> Vec<String> {
    let path = match path.extension() {
        _ if FOLDER_FILES.iter().any(|name| path.ends_with(name)) => path.with_file_name(""),
        Some(extension) if extension == "rs" => path.with_extension(""),
        _ => path.to_owned(),
    };
    let shared = path.components().zip(base.components()).take_while(|(ours, theirs)| ours == theirs).count();
    let up = base.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(path.components().skip(shared)).map(|part| escaped(part.as_os_str().as_encoded_bytes())).collect()
}
