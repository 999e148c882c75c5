//! Package ids, as the Cargo book's "Package ID Specifications" spells them. Where cargo gave one, that is used.

use std::path::Path;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

/// What a URL escapes in one segment of its path.
const ESCAPED: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'#').add(b'?').add(b'{').add(b'}').add(b'%');

/// Of a package that is given by path.
pub(crate) fn of_folder(folder: &Path, name: &str, version: &str) -> String {
    let path = folder.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let url = format!("path+file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED));
    of_source(&url, name, version)
}

/// The name is left out where the URL ends in it.
pub(crate) fn of_source(source: &str, name: &str, version: &str) -> String {
    if source.rsplit('/').next() == Some(name) {
        format!("{source}#{version}")
    } else {
        format!("{source}#{name}@{version}")
    }
}
