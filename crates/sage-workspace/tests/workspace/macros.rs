//! Proc macros, through the toolchain's server.

use sage_ir::host::{Host, MacroKind, Obstacle, Outside, ProcMacroCall, ProcMacroError};
use sage_syntax::{Delimiter, Edition, Fragment, Mark, Origin, Symbol, Token, TokenKind, lex, link};
use sage_workspace::Workspace;

use crate::fixture::{Fixture, dependency, plain};

pub const FILES: &str = r#"
//- Cargo.toml app
[dependencies]
macros = { path = "macros" }
//- src/lib.rs
//- macros/Cargo.toml macros
[lib]
proc-macro = true
//- macros/src/lib.rs
use proc_macro::*;
fn quote(text: String) -> TokenStream { TokenTree::from(Literal::string(&text)).into() }
#[proc_macro] pub fn same(input: TokenStream) -> TokenStream { input.into_iter().collect() }
#[proc_macro] pub fn reparse(input: TokenStream) -> TokenStream { input.to_string().parse().unwrap() }
#[proc_macro] pub fn made(_: TokenStream) -> TokenStream {
    let negative = TokenTree::from(Literal::i8_suffixed(-1));
    TokenTree::from(Group::new(Delimiter::None, negative.into())).into()
}
#[proc_macro] pub fn version(_: TokenStream) -> TokenStream { quote("first".into()) }
#[proc_macro] pub fn folder(_: TokenStream) -> TokenStream { quote(std::env::var("CARGO_MANIFEST_DIR").unwrap()) }
#[proc_macro] pub fn mixed(input: TokenStream) -> TokenStream {
    let given = input.into_iter().next().unwrap().span();
    let spans = [Span::mixed_site(), Span::mixed_site().located_at(given), Span::call_site().resolved_at(given)];
    let names = spans.map(|span| Ident::new("a", span)).into_iter().chain([Ident::new("$crate", Span::mixed_site())]);
    names.map(TokenTree::from).collect()
}
#[proc_macro] pub fn aborts(_: TokenStream) -> TokenStream { std::process::abort() }
#[proc_macro] pub fn prints(input: TokenStream) -> TokenStream { println!("{{\"a\":"); print!("no newline"); input }
#[proc_macro] pub fn panics(_: TokenStream) -> TokenStream { panic!("on purpose") }
#[proc_macro] pub fn exits(_: TokenStream) -> TokenStream { std::process::exit(3) }
#[proc_macro] pub fn loops(_: TokenStream) -> TokenStream { loop { std::thread::park() } }
#[proc_macro_attribute] pub fn swap(arguments: TokenStream, item: TokenStream) -> TokenStream {
    item.into_iter().chain(arguments).collect()
}
#[proc_macro_derive(Named)] pub fn named(item: TokenStream) -> TokenStream {
    let name = item.into_iter().nth(1).unwrap();
    "impl".parse::<TokenStream>().unwrap().into_iter().chain([name]).collect()
}
"#;

pub fn call(
    workspace: &Workspace,
    name: &str,
    kind: MacroKind,
    tokens: &[Token],
    argument_count: usize,
) -> Result<Vec<Token>, ProcMacroError> {
    call_with_reads(workspace, name, kind, tokens, argument_count).0
}

pub fn call_with_reads(
    workspace: &Workspace,
    name: &str,
    kind: MacroKind,
    tokens: &[Token],
    argument_count: usize,
) -> (Result<Vec<Token>, ProcMacroError>, Vec<Outside>) {
    let caller = plain(workspace, "app");
    let provider = dependency(workspace, caller, "macros");
    let (name, mark, site_mark, locate) = (name.into(), Mark(100), Mark(3), &|_| None);
    let call = ProcMacroCall { provider, caller, name, kind, tokens, argument_count, mark, site_mark, locate };
    workspace.host().expand(&call)
}

/// As written in another edition than the macros', by some expansion.
pub fn tokens(text: &str) -> Vec<Token> {
    let mut tokens = lex(text, Edition::E2024).tokens;
    tokens.iter_mut().for_each(|token| token.mark = Mark(7));
    tokens
}

/// The text of the one token that the macro gives.
pub fn bang(workspace: &Workspace, name: &str) -> Result<String, ProcMacroError> {
    Ok(call(workspace, name, MacroKind::Bang, &tokens("input"), 0)?[0].symbol().to_string())
}

#[test]
fn tokens_come_back_with_their_origins() {
    let fixture = Fixture::new(FILES);
    let workspace = fixture.load();
    let text = r###"r#fn<'a>(x: &'a [u8; 1_0u8]) -> { 1.5e3f32, 'é', b'\'', "a\"#"x, r##"b"#"##, b"c", br"d", c"e", cr#"f"#, ::= true _ }"###;
    let mut input = tokens(text);
    let invisible = Delimiter::Invisible(Fragment::Type);
    let delimiter = |kind| Token::new(kind, Symbol::default(), Edition::E2018, 0);
    input.extend([
        delimiter(TokenKind::Open(invisible)),
        Token::dollar_crate(9, Edition::E2015, 0),
        delimiter(TokenKind::Close(invisible)),
    ]);
    link(&mut input);
    // A proc macro is not told of line ends.
    input
        .iter_mut()
        .filter(|token| token.kind == TokenKind::Open(Delimiter::Brace))
        .for_each(|it| it.spacing = sage_syntax::Spacing::Alone);
    (0..).zip(&mut input).for_each(|(index, token)| token.start = Origin::Input(index).encode());
    let mut expected = input.clone();
    let groups = expected.iter_mut().filter(|token| token.kind == TokenKind::Open(invisible));
    groups.for_each(|group| group.spacing = sage_syntax::Spacing::Dissolved);
    assert_eq!(call(&workspace, "same", MacroKind::Bang, &input, 0).unwrap(), expected);
    let group = tokens("(a)");
    assert_eq!(call(&workspace, "same", MacroKind::Bang, &group, 0).unwrap().len(), 3);
    assert_eq!(call(&workspace, "same", MacroKind::Bang, &[], 0).unwrap(), []);

    let spelling = |tokens: &[Token]| tokens.iter().map(|token| (token.kind, token.symbol())).collect::<Vec<_>>();
    let reparsed = call(&workspace, "reparse", MacroKind::Bang, &tokens(text), 0).unwrap();
    assert_eq!(spelling(&reparsed), spelling(&tokens(text)));
    assert_eq!(spelling(&call(&workspace, "made", MacroKind::Bang, &[], 0).unwrap()), spelling(&tokens("-1i8")));

    let places = |tokens: Vec<Token>| {
        tokens.iter().map(|it| (Origin::decode(it.start), it.mark, it.edition)).collect::<Vec<_>>()
    };
    let own = |index| (Origin::Input(index), Mark(7), Edition::E2024);
    assert_eq!(
        places(call(&workspace, "swap", MacroKind::Attribute, &tokens("a b c"), 1).unwrap()),
        [own(1), own(2), own(0)]
    );
    let derived = call(&workspace, "Named", MacroKind::Derive, &tokens("struct S;"), 0).unwrap();
    assert_eq!(places(derived), [(Origin::Nowhere, Mark(3), Edition::E2021), own(1)]);

    let mixed = call(&workspace, "mixed", MacroKind::Bang, &tokens("given"), 0).unwrap();
    assert_eq!(mixed[3].crate_number(), Some(plain(&workspace, "macros").id.0));
    let fresh = |origin| (origin, Mark(100), Edition::E2021);
    let as_given = (Origin::Nowhere, Mark(7), Edition::E2024);
    assert_eq!(places(mixed), [fresh(Origin::Nowhere), fresh(Origin::Input(0)), as_given, fresh(Origin::Nowhere)]);
}

#[test]
fn a_macro_that_misbehaves_costs_one_expansion() {
    let mut fixture = Fixture::new(FILES);
    fixture.set("SAGE_MACRO_SECONDS", "2");
    let workspace = fixture.load();
    let fail = |name| {
        let error = bang(&workspace, name).unwrap_err();
        assert!(workspace.host().take_notes()[0].contains(&format!("`{name}`")));
        assert_eq!(call(&workspace, "prints", MacroKind::Bang, &tokens(name), 0).unwrap()[0].symbol().as_str(), name);
        error
    };
    assert_eq!(fail("panics"), ProcMacroError::Panicked { message: "on purpose".to_owned() });
    assert!(matches!(fail("exits"), ProcMacroError::EndedProcess { .. }));
    assert!(matches!(fail("aborts"), ProcMacroError::EndedProcess { .. }));
    assert_eq!(fail("loops"), Obstacle::TimeLimit { seconds: 2 }.into());
    assert!(matches!(fail("is_missing"), ProcMacroError::NotRun(Obstacle::Server(_))));
    fixture.set("SAGE_MACRO_SERVER", "no-such-server");
    assert!(matches!(bang(&fixture.load(), "same"), Err(ProcMacroError::NotRun(Obstacle::NoServer(_)))));
}

#[test]
fn each_worktree_runs_its_own_macro() {
    let fixture = Fixture::new(FILES);
    let first = fixture.load();
    fixture.copy("main", "other");
    assert_eq!(bang(&first, "version").unwrap(), "\"first\"");
    assert!(bang(&first, "folder").unwrap().ends_with("main\""));
    let other = fixture.load_at("other");
    assert!(bang(&other, "folder").unwrap().ends_with("other\""));

    fixture.write("other", &FILES.replace("first", "later"));
    assert!(other.is_stale() && !first.is_stale());
    assert_eq!(bang(&fixture.load_at("other"), "version").unwrap(), "\"later\"");
    assert_eq!(bang(&fixture.load(), "version").unwrap(), "\"first\"");
}
