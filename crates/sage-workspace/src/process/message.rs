//! What a tool said, made fit for one line on a terminal.

/// A tool's error with its causes, on one line, without the source snippets.
pub(crate) fn summary(stderr: &str) -> String {
    let first = stderr.lines().position(|line| line.starts_with("error")).unwrap_or(0);
    let is_snippet = |line: &str| line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').starts_with('|');
    let lines = stderr.lines().skip(first).map(str::trim);
    let parts = lines.filter(|line| !line.is_empty() && *line != "Caused by:" && !is_snippet(line));
    let parts: Vec<&str> =
        parts.map(|line| line.trim_start_matches("error: ").trim_start_matches("--> ")).take(6).collect();
    let line = parts.join(": ");
    if line.is_empty() { "it failed without a message".to_owned() } else { printable(&line) }
}

/// Tools quote what users wrote, and this goes to a terminal.
pub(crate) fn printable(text: &str) -> String {
    text.chars().map(|character| if character.is_control() { ' ' } else { character }).take(600).collect()
}
