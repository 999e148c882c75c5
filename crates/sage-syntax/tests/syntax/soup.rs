//! Random tokens must never panic, and what comes out must keep the crate's promises.

use sage_syntax::*;

const WORDS: &str = "( ) [ ] { } () {} [] < > , ; : :: . .. ..= = => -> & | ! # ? * + - @ $ _ a B 'a 1 0.1 1. \"{a:.*}\" r#a \
    /**d*/ /*!d*/ fn struct enum impl for in if else match let mut const unsafe pub use as dyn where macro macro_rules \
    self move return async type extern trait static $a $b $a $b $($c)* $($c),* $crate ${count($c)} \\";
const KINDS: &str = "expr ty pat path stmt item meta vis literal block tt ident lifetime";
const ENTRIES: [Entry; 5] = [Entry::Items, Entry::Statements, Entry::Expr, Entry::Type, Entry::Pattern];

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn words(&mut self, words: &[&str], most: usize) -> String {
        (0..=self.below(most)).map(|_| words[self.below(words.len())]).collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn token_soup() {
    let [words, kinds] = [WORDS, KINDS].map(|list| list.split_whitespace().collect::<Vec<_>>());
    let mut random = Random(1);
    let mut expansions = 0;
    for _ in 0..20_000 {
        let edition = [Edition::E2015, Edition::E2024][random.below(2)];
        let (a, b, template) = (random.words(&kinds, 1), random.words(&kinds, 1), random.words(&words, 12));
        let rules =
            format!("($a:{a} $(,)? $b:{b} $($c:tt)*) => {{ {template} }}; ({}) => {{}}", random.words(&words, 6));
        let text =
            format!("{} {}", random.words(&["", "", "struct A", "a::B", "-1", "{ a }"], 2), random.words(&words, 10));
        let input = lex(&text, edition).tokens;
        exercise(input.clone(), &text);
        if let Ok(output) = MacroRules::parse(&lex(&rules, edition).tokens).expand(&input, &ExpandOptions::default()) {
            expansions += 1;
            exercise(output, &format!("{rules} with {text}"));
        }
    }
    assert!(expansions > 1000, "{expansions}");
}

fn exercise(mut tokens: Vec<Token>, source: &str) {
    assert_eq!(trees(&tokens).map(|(_, tree)| tree.len()).sum::<usize>(), tokens.len(), "{source}");
    lay_out(&mut tokens);
    let text = text_of(&tokens);
    for token in &tokens {
        assert_eq!(text[token.start as usize..token.end() as usize], token.text(), "{source}");
        let _ = (format_pieces(token), literal_text(token));
    }
    let _ = (display(&tokens), stringify(&tokens), builtin_derive("Eq", &tokens, 0, Mark(1)));
    let _ = (sage_syntax::file_mistakes(&text, &tokens, &[]), sage_syntax::has_faulty_rules(&tokens));
    for entry in ENTRIES {
        let _ = sage_syntax::code_mistakes(&tokens, entry);
        let tree = parse(&tokens, entry);
        assert!(!tree.errors().iter().any(|error| error.is_limit), "{source}");
        let mut pending = vec![tree.root()];
        while let Some(node) = pending.pop() {
            assert!(node.range().start <= node.range().end && node.tokens().len() <= tokens.len(), "{source}");
            pending.extend(node.children());
        }
    }
}
