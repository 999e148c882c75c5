//! Source text and rustdoc's Markdown, as editors can show them.

pub use sage_analysis::docs_for_display as docs;

/// In a fence that nothing in the code can close.
pub fn code(code: &str) -> String {
    let longest = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}rust\n{code}\n{fence}")
}
