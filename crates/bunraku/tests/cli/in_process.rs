//! Functions and Hiera backends that run without Ruby give what Ruby gives.

use crate::language::resources;
use crate::sandbox::{Sandbox, words};

const IN_PROCESS: bool = false;
const IN_RUBY: bool = true;

/// Evaluates the expression with and without Ruby. Gives its text, and whether Ruby ran `f`.
fn evaluate(expression: &str, files: &[(&str, &str)]) -> (String, bool) {
    let sandbox = Sandbox::new(files);
    let code = format!("$list = [2, 1]\nnotify {{ \"${{{expression}}}\": }}");
    sandbox.write("environments/production/manifests/site.pp", &code);
    sandbox.write("facts.json", r#"{"place": "east"}"#);
    let line = "catalog compile n.example.test --facts facts.json --render-as json --profile";
    let outcome = sandbox.run_line(line);
    let ran_in_ruby =
        outcome.stderr.contains("function f:") || outcome.stderr.contains("backend f:");
    let text = resources(outcome);
    let mut in_ruby = sandbox.command(&words(line));
    in_ruby.env("BUNRAKU_NO_NATIVE", "1");
    assert_eq!(text, resources(sandbox.finish(&mut in_ruby)), "{files:?}");
    (text["Notify[".len()..text.len() - 1].into(), ran_in_ruby)
}

#[test]
fn a_function_leaves_to_ruby_only_what_it_must() {
    let table = [
        (
            "def f(a, b = 2, *c); [a, b, c]; end",
            "[f(1), f(1, 3, 4)]",
            "[[1, 2, []], [1, 3, [4]]]",
            IN_PROCESS,
        ),
        (
            "def f(a); a ? 'no error' : Gem::Version.new(a).nope; end",
            "f(1)",
            "no error",
            IN_PROCESS,
        ),
        (
            "def f(a); Integer(a)\nrescue ArgumentError => e\n-1; end",
            "f('7')",
            "7",
            IN_PROCESS,
        ),
        (
            "def f(a); Integer(a)\nrescue ArgumentError => e\n-1; end",
            "f('x')",
            "-1",
            IN_RUBY,
        ),
        (
            "def f(a); a.sort!; 0; end",
            "[f($list), $list]",
            "[0, [1, 2]]",
            IN_RUBY,
        ),
        (
            "def f; @n ||= 0; @n += 1; end",
            "[f(), f()]",
            "[1, 2]",
            IN_RUBY,
        ),
        (
            "def f; s = 'a'; s << 'b'; s\nrescue FrozenError\n'cold'; end",
            "f()",
            "cold",
            IN_RUBY,
        ),
        (
            "def f; scope\nrescue NameError\n'none'; end",
            "f()",
            "none",
            IN_RUBY,
        ),
        (
            "def f; File.file?('ROOT/facts.json'); end",
            "f()",
            "true",
            IN_PROCESS,
        ),
    ];
    for (methods, expression, expected, place) in table {
        let code = format!(
            "# frozen_string_literal: true\nPuppet::Functions.create_function(:f) do\n{methods}\nend"
        );
        let files = [("modules/m/lib/puppet/functions/f.rb", code.as_str())];
        assert_eq!(
            evaluate(expression, &files),
            (expected.into(), place),
            "{methods}"
        );
    }
}

#[test]
fn a_legacy_function_gets_copies_and_its_callers_variables() {
    let heredoc = ":type => :rvalue, :doc => <<-DOC\n  The end.\n  DOC\n";
    let table = [
        (
            heredoc,
            "args.inspect",
            "f(undef, [undef])",
            r#"[\"\", [nil]]"#,
            IN_PROCESS,
        ),
        (
            "type: :rvalue",
            "args[0].pop",
            "[f($list), $list]",
            "[1, [2, 1]]",
            IN_PROCESS,
        ),
        (
            "type: :rvalue, arity: -2",
            "return lookupvar(args[0])",
            "f('place')",
            "east",
            IN_PROCESS,
        ),
        (
            "type: :statement",
            "'dropped'",
            "[f(), 1]",
            "[, 1]",
            IN_PROCESS,
        ),
        ("type: :rvalue", "args[0]", "f(/a/)", "/a/", IN_RUBY),
        (
            "type: :rvalue",
            "function_upcase(args)",
            "f('a')",
            "A",
            IN_RUBY,
        ),
    ];
    for (options, body, expression, expected, place) in table {
        let code = format!(
            "module Puppet::Parser::Functions\nnewfunction(:f, {options}) do |args|\n{body}\nend\nend"
        );
        let files = [("modules/m/lib/puppet/parser/functions/f.rb", code.as_str())];
        let expected = expected.replace('\\', "");
        assert_eq!(evaluate(expression, &files), (expected, place), "{body}");
    }
}

#[test]
fn a_backend_takes_its_cache_along_when_it_goes_over_to_ruby() {
    let read = "data = context.cached_file_data(path) { |text| YAML.safe_load(text) }";
    let table = [
        (
            read,
            "context.cache(key, context.interpolate(data[key]))",
            "[east, east!, 1]",
            IN_PROCESS,
        ),
        (
            read,
            "context.interpolate(data[key]) || 'nil'",
            "[east, east!, 1]",
            IN_RUBY,
        ),
        (
            read,
            "context.cache(0, (context.cached_value(0) || '') + (key == 'c' ? key.tr_s('c', 'C') : key))",
            "[a, ab, abC]",
            IN_RUBY,
        ),
        (
            "data = context.cached_file_data(path) { |_| Hash.new(5).merge('a' => 1, 'b' => 2, 'c' => 3) }",
            "data['other']",
            "[5, 5, 5]",
            IN_RUBY,
        ),
        (
            "data = context.cached_file_data(path) { |text| YAML.safe_load(text).merge('a' => options.size) }",
            "data[key].to_s[0]",
            "[1, %, 1]",
            IN_RUBY,
        ),
    ];
    for (reading, answer, expected, place) in table {
        let code = format!(
            "require 'yaml'
             Puppet::Functions.create_function(:f) do
               def f(key, options, context)
                 path = options['path']
                 {reading}
                 context.not_found unless data.include?(key)
                 {answer}
               end
             end"
        );
        let files = [
            ("modules/m/lib/puppet/functions/f.rb", code.as_str()),
            (
                "etc/hiera.yaml",
                "version: 5\nhierarchy: [{name: a, lookup_key: f, paths: [x, y]}]",
            ),
            ("etc/data/x", "other: 0"),
            (
                "etc/data/y",
                "a: '%{facts.place}'\nb: '%{lookup(\"a\")}!'\nc: 1",
            ),
        ];
        let expression = "[lookup('a'), lookup('b'), lookup('c')]";
        assert_eq!(
            evaluate(expression, &files),
            (expected.into(), place),
            "{answer}"
        );
    }
}

#[test]
fn a_miss_stands_for_another_key_only_if_the_backend_would_miss_that_too() {
    // Each finds `b` after it has missed `a`, but the last, which finds nothing.
    let table = [
        ("return data[key] if data.key?(key)", "[0, 2]"),
        ("v = data[key]\nreturn v if v", "[0, 2]"),
        ("return has(data, key) if has(data, key)", "[0, 2]"),
        ("return 3 if key == 'b'", "[0, 3]"),
        ("return 3 if 'b' == key", "[0, 3]"),
        ("return 3 if ['b'].include?(key)", "[0, 3]"),
        ("return 3 if 'bc'.include?(key)", "[0, 3]"),
        ("k = key\nreturn data[k] if data[k]", "[0, 2]"),
        ("return 3 if String(key) == 'b'", "[0, 3]"),
        ("return 3 if rest(key) == ['b']", "[0, 3]"),
        (
            "return 3 if same('b', key) || same(key, key.upcase)",
            "[0, 3]",
        ),
        ("return 3 if data.any? { |k, _| k == key }", "[0, 3]"),
        ("case key\nwhen 'b' then return 3\nend", "[0, 3]"),
        (
            "n = context.cache(0, (context.cached_value(0) || 0) + 1)\nreturn n if n == 3",
            "[0, 3]",
        ),
        ("return 3 if context.cache_has_key(key)", "[0, 0]"),
    ];
    for (finding, expected) in table {
        let code = format!(
            "require 'yaml'
             Puppet::Functions.create_function(:f) do
               def f(key, options, context)
                 path = options['path']
                 data = context.cached_file_data(path) {{ |text| YAML.safe_load(text) }}
                 {finding}
                 context.not_found
               end
               def has(data, key); data[key]; end
               def rest(*all); all; end
               def same(one, other); one == other; end
             end"
        );
        let files = [
            ("modules/m/lib/puppet/functions/f.rb", code.as_str()),
            (
                "etc/hiera.yaml",
                "version: 5\nhierarchy: [{name: a, lookup_key: f, path: x}]",
            ),
            ("etc/data/x", "b: 2"),
        ];
        let expression = "['a', 'b'].map |$key| { lookup($key, undef, undef, 0) }";
        assert_eq!(
            evaluate(expression, &files),
            (expected.into(), IN_PROCESS),
            "{finding}"
        );
    }
}
