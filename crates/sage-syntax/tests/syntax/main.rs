mod derive;
mod expand;
mod parse;
mod soup;
mod text;

use sage_syntax::{Edition, ExpandOptions, MacroRules, Token, lex};

fn tokens(text: &str) -> Vec<Token> {
    lex(text, Edition::E2024).tokens
}

fn expand(rules: &str, input: &[Token]) -> Vec<Token> {
    MacroRules::parse(&tokens(rules)).expand(input, &ExpandOptions::default()).unwrap()
}

/// Runs on a stack of the size that Sage's threads have.
fn on_large_stack(test: fn()) {
    std::thread::Builder::new().stack_size(64 << 20).spawn(test).unwrap().join().unwrap();
}
