//! Text for generated tokens, as a function of the tokens alone.

mod parentheses;
mod spacing;

use spacing::{Gap, Lines, each_gap};

use crate::{Token, TokenKind, docs_to_attributes};

/// Replaces the encoded origins in `start` with offsets into [`text_of`], and returns the origins.
pub fn lay_out(tokens: &mut [Token]) -> Vec<u32> {
    let mut starts = vec![0; tokens.len()];
    let (mut offset, mut placed) = (0u32, 0);
    each_gap(tokens, Lines::Many, |index, gap| {
        // Invisible delimiters keep close to what they hold.
        let closers =
            tokens[placed..index].iter().take_while(|token| matches!(token.kind, TokenKind::Close(_))).count();
        starts[placed..placed + closers].fill(offset);
        offset = offset.saturating_add(gap.width());
        starts[placed + closers..=index].fill(offset);
        offset = offset.saturating_add(tokens[index].width());
        placed = index + 1;
    });
    starts[placed..].fill(offset);
    for (token, start) in tokens.iter_mut().zip(&mut starts) {
        std::mem::swap(&mut token.start, start);
    }
    starts
}

/// The text in which each token of a slice that went through [`lay_out`] stands at its `start`.
pub fn text_of(tokens: &[Token]) -> String {
    let mut text = print(tokens, Lines::Many);
    if !text.is_empty() {
        text.push('\n');
    }
    text
}

/// Readable Rust that means what the tokens mean.
pub fn display(tokens: &[Token]) -> String {
    print(&parentheses::make_visible(tokens), Lines::Many)
}

/// The tokens on one line, as `stringify!` gives them.
pub fn stringify(tokens: &[Token]) -> String {
    print(&docs_to_attributes(tokens).0, Lines::One)
}

fn print(tokens: &[Token], lines: Lines) -> String {
    let mut text = String::with_capacity(tokens.len() * 4);
    each_gap(tokens, lines, |index, gap| {
        match gap {
            Gap::None => {}
            Gap::Space => text.push(' '),
            Gap::Line { indent } => text.extend(std::iter::once('\n').chain(std::iter::repeat_n(' ', indent as usize))),
        }
        text.push_str(&tokens[index].text());
    });
    text
}
