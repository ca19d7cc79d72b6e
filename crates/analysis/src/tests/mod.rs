//! The rules and the language server are tested through the binary.

use proptest::prelude::*;

use crate::docstring::Docstring;
use crate::reference::{self, Reference};
use crate::ruby::{Outline, PluginType};

fn relay() -> Reference {
    let folder = tempfile::tempdir().unwrap();
    for file in concat!("\n", include_str!("relay.txt"))
        .split("\n--- ")
        .skip(1)
    {
        let (name, text) = file.split_once('\n').unwrap();
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let reference = Reference::read(folder.path(), &[]).unwrap();
    assert!(reference.faults.is_empty(), "{:?}", reference.faults);
    reference
}

#[test]
fn markdown() {
    insta::assert_snapshot!(relay().to_markdown());
}

#[test]
fn json() {
    let document: serde_json::Value = serde_json::from_str(&relay().to_json()).unwrap();
    let lists = document.as_object().unwrap().iter();
    let lines = lists.flat_map(|(key, list)| {
        list.as_array()
            .unwrap()
            .iter()
            .map(move |item| format!("{key}: {item}\n"))
    });
    insta::assert_snapshot!(lines.collect::<String>());
}

#[test]
fn a_page_of_the_site() {
    insta::assert_snapshot!(
        relay()
            .to_html()
            .iter()
            .find(|(path, _)| path == "puppet_classes/relay.html")
            .unwrap()
            .1
    );
}

#[test]
fn text_stays_text_and_links_lead_somewhere() {
    let site = relay().to_html();
    for (path, html) in site.iter().filter(|(path, _)| path.ends_with(".html")) {
        assert!(
            !["<script>", "<b>", "=\"javascript"]
                .iter()
                .any(|markup| html.contains(markup)),
            "{path}: {html}"
        );
        let targets = html
            .split(" href=\"")
            .skip(1)
            .filter_map(|rest| rest.split(['"', '#']).next());
        for target in targets.filter(|target| !target.is_empty() && !target.starts_with("https://"))
        {
            assert!(
                site.iter()
                    .any(|(path, _)| path == target.trim_start_matches("../")),
                "{path}: {target}"
            );
        }
    }
}

#[test]
fn ruby_nests_as_it_seems_to() {
    for code in [
        "a = b / 2 if c / 3 > 1",
        "x = if a then 1 else 2 end; return unless x",
        "while a do b.each do |c| c.end end end",
        "puts \"#{a { \"}\" }} end\", ?(, %w[( do], $', :if, if: 1",
        "a(<<~A, <<-'B')\n  (\n  A\n  end\n  B\nb",
        "=begin\nif\n=end\ndef a=(b)\nend\ndef self.c(d = 1) = d\n__END__\n(",
        "a.match /\\/(/x; self.class.new; class << self; end",
    ] {
        assert_eq!(Outline::read(code).unbalanced, None, "{code}");
        assert!(
            Outline::read(&format!("begin\n{code}"))
                .unbalanced
                .is_some(),
            "{code}"
        );
    }
}

#[test]
fn deep_ruby_is_given_up_on() {
    for opener in ["(", "\"#{", "a do ", "{a: "] {
        assert!(PluginType::read(&opener.repeat(20_000)).is_open);
    }
}

/// Bits of Ruby and Puppet that are likely to trip a lexer when they are put together at random.
const PIECES: [&str; 48] = [
    "\"",
    "'",
    "#{",
    "${",
    "$",
    "}",
    "{",
    "(",
    ")",
    "[",
    "]",
    "\n",
    "\r\n",
    " ",
    "\\",
    "/",
    "%",
    "<%",
    "%>",
    "<<",
    "-A",
    "A",
    "@(",
    "@",
    "é",
    "🎭",
    ":",
    "::",
    "?",
    "#",
    "/*",
    "=>",
    ",",
    ".",
    "do ",
    "end",
    "def ",
    "=",
    "%w",
    "1",
    "@param ",
    "\t",
    "newtype(:a) ",
    "newparam",
    "create_function(:a) ",
    "register_type",
    "attributes: ",
    "dispatch :a ",
];

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::with_cases(3000)
    })]

    #[test]
    fn any_text_gives_tokens_in_order(
        pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..24)
    ) {
        let text = pieces.concat();
        let of_puppet = [false, true].map(|is_template| {
            let tokens = crate::tokens::scan(&text, is_template);
            tokens.into_iter().map(|(_, range)| range).collect()
        });
        let tokens = crate::ruby::tokens(&text);
        let of_ruby: Vec<_> = tokens.into_iter().map(|token| token.range).collect();
        for ranges in of_puppet.iter().chain([&of_ruby]) {
            prop_assert!(ranges.iter().all(|range| text.get(range.clone()).is_some()));
            prop_assert!(ranges.windows(2).all(|pair| pair[0].end <= pair[1].start));
        }
        prop_assert!(Docstring::parse(&text).text.len() <= text.len());
        let items = reference::of_ruby(&bunraku_base::Source::inline("", &text));
        prop_assert!(items.iter().all(|item| !item.name.is_empty()));
        let attributes = PluginType::read(&text).attributes;
        prop_assert!(attributes.iter().all(|(_, start)| *start <= text.len()));
    }
}
