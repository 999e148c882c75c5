use sage_syntax::{ExpandOptions, MacroErrorKind, MacroRules, Mark, Origin, TokenKind, stringify};

use crate::{expand, tokens};

#[track_caller]
fn check(rules: &str, input: &str, expected: &str) {
    assert_eq!(stringify(&expand(rules, &tokens(input))), expected);
}

fn error(rules: &str, input: &str) -> MacroErrorKind {
    MacroRules::parse(&tokens(rules)).expand(&tokens(input), &ExpandOptions::default()).unwrap_err().kind
}

#[test]
fn repetitions() {
    check("($($a:ident: $($b:expr),*);* $(;)?) => { $($($a = $b;)*)* }", "x: 1, 2; y:; z: 3;", "x = 1; x = 2; z = 3;");
    check("($($t:tt)*) => { $([$t])* }", "<<= 'a ->", "[<<=]['a][->]");
    check("($($t:tt)+) => { some }; () => { none }", "", "none");
    check("($($a:ident)*) => { $(${index()} ${len()} ${ignore($a)})* ${count($a)} $$ }", "a b", "0 2 1 2 2 $");
    check("($a:ident) => { ${concat($a, _b, \"c\")} }", "a", "a_bc");
}

#[test]
fn fragments_reach_as_far_as_rustc_takes_them() {
    for (kind, input) in [
        ("expr", "|a, b| f::<A, B>(a) as C<D, E> + if x { 1 } else { S { y } }.z"),
        ("ty", "&'a dyn for<'b> Fn(A) -> B<C, D>"),
        ("pat", "a @ 1..=2 | B { c }"),
        ("stmt", "let Some(a): B<C, D> = e else { return }"),
        ("item", "impl A<{ 1 }> for B where C: Fn() -> D, E: F {}"),
        ("meta", "a::b = c!()"),
        ("literal", "-1"),
        ("vis", ""),
    ] {
        check(&format!("($x:{kind}, $rest:tt) => {{ $rest }}"), &format!("{input}, rest"), "rest");
    }
    check("($e:expr) => { one }; ($a:tt $b:tt) => { two }", "a b", "two");
    check("($e:expr_2021) => { old }; ($e:expr) => { new }", "_", "new");
    check("($i:item fn $($rest:tt)*) => { $($rest)* }", "const A: B = B {}; fn f", "f");
}

#[test]
fn a_forwarded_fragment_is_opaque() {
    let forwarded = expand("($e:expr) => { $e }", &tokens("a"));
    let output = expand("(a) => { word }; ($i:ident) => { ident }; ($t:ty) => { ty }; ($e:expr) => { $e }", &forwarded);
    assert_eq!(
        output.iter().map(|token| token.kind).collect::<Vec<_>>(),
        forwarded.iter().map(|token| token.kind).collect::<Vec<_>>()
    );
}

#[test]
fn doc_comments_match_as_attributes() {
    check("($(#[doc = $text:literal])* a) => { $($text)* }", "/// b\n/// c\na", r#"" b" " c""#);
    check("(#[$first:meta] $i:item) => { $i }", "/// b\n/// c\nstruct A;", r#"#[doc = " c"] struct A;"#);
    check("(# $($rest:tt)*) => { $($rest)* }", "/// b\na", r#"[doc = " b"] a"#);
    assert_eq!(expand("($i:item) => { $i }", &tokens("/// a\nstruct B;"))[1].kind, TokenKind::Doc { inner: false });
}

#[test]
fn tokens_carry_origin_and_hygiene() {
    let rules = MacroRules::parse_macro_item(&tokens("($a:tt) { b!($a) }"));
    let options = ExpandOptions { mark: Mark(5), crate_number: 7, local_inner_macros: true };
    let output = rules.expand(&tokens("x"), &options).unwrap();
    assert_eq!((stringify(&output).as_str(), output[0].crate_number()), ("$crate::b!(x)", Some(7)));
    assert_eq!((Origin::decode(output[3].start), output[3].mark), (Origin::Definition(7), Mark(5)));
    assert_eq!((Origin::decode(output[6].start), output[6].mark), (Origin::Input(0), Mark::ROOT));
}

#[test]
fn errors() {
    assert_eq!(error("(a b) => {}; (c) => {}", "a c"), MacroErrorKind::NoRule { token: 1 });
    assert_eq!(error("(a b) => {}", "a"), MacroErrorKind::NoRule { token: 1 });
    assert_eq!(error("($a:nothing) => {}", "a"), MacroErrorKind::Malformed);
    assert_eq!(
        error("($($a:ident)*; $($b:ident)*) => { $($a $b)* }", "a; b c"),
        MacroErrorKind::Transcription { token: 23 }
    );
    assert_eq!(
        error("($t:tt $($a:tt)*) => { $($a $t)* }", &format!("({0}) {0}", "a ".repeat(1500))),
        MacroErrorKind::Limit
    );
}
