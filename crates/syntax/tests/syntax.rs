//! The parser as its callers see it: trees, errors and limits.

use bunraku_base::Source;
use bunraku_syntax::ast::{Expr, ExprKind};
use bunraku_syntax::{Options, parse_manifest, parse_template};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// The tree with every inner node in parentheses, and each string by its meaning.
fn shape(expr: &Expr, text: &str) -> String {
    let mut children = Vec::new();
    expr.for_each_child(&mut |child| children.push(shape(child, text)));
    match &expr.kind {
        ExprKind::Str(meaning) => format!("{meaning:?}"),
        ExprKind::Variable(name) => format!("${name}"),
        ExprKind::Call(call) => format!("{}({})", call.name, children.join(" ")),
        _ if children.is_empty() => text[expr.span.range()].to_owned(),
        _ => format!("({})", children.join(" ")),
    }
}

fn shapes(body: &[Expr], text: &str) -> String {
    body.iter()
        .map(|statement| shape(statement, text))
        .collect::<Vec<_>>()
        .join("; ")
}

fn manifest(text: &str) -> String {
    let parsed = parse_manifest(&Source::file("t.pp", text), Options::default());
    parsed.map_or_else(
        |error| error.to_string(),
        |parsed| shapes(&parsed.tree.body, text),
    )
}

fn template(text: &str) -> String {
    let parsed = parse_template(&Source::file("t.epp", text), Options::default());
    parsed.map_or_else(
        |error| error.to_string(),
        |parsed| shapes(&parsed.tree.body, text),
    )
}

#[test]
fn code_has_the_shape_that_puppet_gives_it() {
    for (text, expected) in [
        ("1 + 2 * 3 =~ 4 in 5", "(1 (2 (3 (4 5))))"),
        ("1 < 2 == 3", "(1 (2 3))"),
        ("$a and $b == 1 ? { 2 => 3 }.f", "($a f((($b 1) 2 3)))"),
        ("!$a in $b", "(($a) $b)"),
        ("$a = $b[0] $c = $d [1]", "($a ($b 0)); ($c $d); (1)"),
        ("$a = f\n(1)", "($a f); (1)"),
        ("$a / 2 / 3 =~ /x/", "(($a 2) (3 /x/))"),
        ("include a, b-c", "include(a b-c)"),
        (
            "Integer('1', a => 2, b => 3)",
            "new(Integer \"1\" (a 2 b 3))",
        ),
        (
            r#""a\t$b.c ${d[0]} ${e + 1} \u{e9}\q""#,
            r#"("a\t" $b ".c " ($d 0) " " (e 1) " é\\q")"#,
        ),
        (
            "f(@(A), @(\"B\"/L))\r\n  a\r\n  |- A\r\n $b\\\r\n c\r\n | B\r\ng()",
            "f(\"a\" ($b \"c\\r\\n\")); g()",
        ),
        ("\u{feff}f(\u{a0}1)", "f(1)"),
    ] {
        assert_eq!(manifest(text), expected, "{text}");
    }
}

#[test]
fn templates_trim_and_escape() {
    assert_eq!(template("a\n  <%# c -%>\n  <%- f() %>"), r#"("a\n"); f()"#);
    assert_eq!(
        template("a \n <%- f() -%> \r\n<%% %%><%# c %><%= 1 %>"),
        r#"("a \n"); f(); ("<% %>"); (1)"#
    );
}

#[test]
fn mistakes_are_named_with_their_place() {
    for (text, expected) in [
        ("file { 'a':\n a => 1\n b => 2 }", "found 'b' (t.pp:3:2)"),
        ("class a {\n", "this block is still open (t.pp:1:9)"),
        ("$a = 089", "089 is not an octal number"),
        ("inclde a", "did you mean 'include'?"),
        ("if $a { class b {} }", "only at the top of a file"),
        ("class a { $b }", "nothing uses (t.pp:1:11)"),
        ("$a::b = 1", "belongs to another scope"),
        ("$a = { b => 1, 'b' => 2 }", "stands twice"),
        ("$a = @(E:json)\n{\nE\n", "not valid json"),
        ("A <| b > 1 |>", "may use only"),
        ("$a = “b”", "typographic quote"),
    ] {
        assert!(
            manifest(text).contains(expected),
            "{text}: {}",
            manifest(text)
        );
    }
}

#[test]
fn nesting_and_chains_stop_at_the_limit() {
    for piece in [
        "[",
        "(",
        "\"${",
        "!",
        "1 + ",
        "$a = ",
        "a -> ",
        "f(",
        "if 1 { ",
        "a { b: c => (",
        "1 ? 1 => ",
    ] {
        assert!(manifest(&piece.repeat(50_000)).contains("limit"), "{piece}");
    }
    assert!(manifest(&format!("$a{}", ".f".repeat(50_000))).contains("limit"));
}

/// Bits of code that are likely to trip the lexer when they are put together at random.
const PIECES: &[&str] = &[
    "$a", "$", "::", "a", "A", "é", "0", "0x", "1.", "e", "'", "\"", "${", "{", "}", "[", "]", "(",
    ")", "\\", "\\u", "/", "/*", "*", "#", "\n", "\r\n", " ", "@(", "@(\"E\")", "@(E/L)", "E", "|",
    "-", "=>", "=", ":", ",", ";", ".", "?", "<|", "|>", "<%", "<%=", "<%#", "<%-", "%>", "-%>",
    "%", "class ", "if ", "type ", "node ", "case ", "\0",
];

proptest! {
    #![proptest_config(Config {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn no_text_makes_the_parser_panic(
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..14)
    ) {
        let source = Source::file("t", pieces.concat());
        let errors = [
            parse_manifest(&source, Options::default()).err(),
            parse_template(&source, Options::default()).err(),
        ];
        for error in errors.into_iter().flatten() {
            prop_assert!(error.render(bunraku_base::Level::Error, false).contains("--> t:"));
        }
    }
}
