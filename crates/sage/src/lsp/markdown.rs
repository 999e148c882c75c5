//! Source text and rustdoc's Markdown, as editors can show them.

/// The words after a fence that leave it Rust to rustdoc.
const RUST_MARKS: [&str; 7] = ["rust", "ignore", "no_run", "should_panic", "compile_fail", "edition", "test_harness"];

/// In a fence that nothing in the code can close.
pub fn code(code: &str) -> String {
    let longest = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}rust\n{code}\n{fence}")
}

/// Examples are marked as Rust, and lose the lines that rustdoc hides.
pub fn docs(docs: &str) -> String {
    // Inside a fence, whether it holds Rust.
    let (mut fence, mut lines) = (None, Vec::new());
    for line in docs.lines() {
        let words = line.trim_start().starts_with("```").then(|| line.trim().trim_start_matches('`'));
        match (words, fence) {
            (Some(words), None) => {
                let is_rust = words.is_empty() || RUST_MARKS.iter().any(|mark| words.starts_with(mark));
                lines.push(if is_rust {
                    format!("{}rust", line.trim_end().trim_end_matches(words))
                } else {
                    line.to_owned()
                });
                fence = Some(is_rust);
            }
            (None, Some(true)) if line.trim() == "#" || line.trim_start().starts_with("# ") => {}
            _ => {
                fence = fence.filter(|_| words.is_none());
                lines.push(line.to_owned());
            }
        }
    }
    lines.join("\n")
}
