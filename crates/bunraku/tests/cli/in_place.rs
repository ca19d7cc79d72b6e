//! Values that a template or function changes in place. The results are Puppet's.

use crate::language::{compile, resources};
use crate::sandbox::Outcome;

/// `grow` appends to its argument, and `f` has the body `ruby`, with its arguments in `a`.
fn run(code: &str, ruby: &str) -> Outcome {
    let f = format!(
        "Puppet::Functions.create_function(:f) do
           dispatch(:run) {{ repeated_param 'Any', :a; optional_block_param }}
           def run(*a, &block) = ({ruby})
         end"
    );
    let files = [
        ("modules/m/lib/puppet/functions/f.rb", f.as_str()),
        (
            "modules/m/lib/puppet/functions/grow.rb",
            "Puppet::Functions.create_function(:grow) { def grow(x); x << 'b'; nil; end }",
        ),
        (
            "modules/m/lib/puppet/functions/same.rb",
            "Puppet::Functions.create_function(:same) do
               dispatch(:same) { param 'Any', :x }
               def same(x)
                 x
               end
             end",
        ),
        (
            "modules/m/lib/puppet/parser/functions/shout.rb",
            "Puppet::Parser::Functions.newfunction(:shout) { |args| args.flatten.each(&:upcase!) }",
        ),
        ("environments/production/hiera.yaml", "version: 5"),
        ("environments/production/data/common.yaml", "word: a"),
    ];
    compile(code, &files, "")
}

/// Each row has code, the body of `f`, and what `$a` and `$b` are afterwards.
fn check(table: &[(&str, &str, &str)]) {
    for (code, ruby, wanted) in table {
        let outcome = run(&format!("{code}\nnotify {{ \"${{a}} ${{b}}\": }}"), ruby);
        let found = resources(outcome);
        assert!(
            found.contains(&format!("Notify[{wanted}]")),
            "{code}: {found}"
        );
    }
}

#[test]
fn a_change_in_place_is_seen_in_plain_and_in_rich_data() {
    let code = "Puppet::Functions.create_function(:f) do
      def f(list, more) = list.each(&:to_s).concat(more).size
    end";
    for first in ["1", "Integer[1]", "SemVer('1.0.0')"] {
        let manifest = format!("$a = [{first}] f($a, []) f($a, [2]) notify {{ \"${{a.size}}\": }}");
        assert_eq!(
            resources(compile(
                &manifest,
                &[("modules/m/lib/puppet/functions/f.rb", code)],
                ""
            )),
            "Notify[2]"
        );
    }
}

#[test]
fn every_holder_of_a_part_sees_its_change() {
    check(&[
        (
            "$a = [1] $b = {k => $a} f($b)",
            "a[0]['k'] << 2",
            "[1, 2] {k => [1, 2]}",
        ),
        (
            "$a = [1] $b = [$a] grow($b) grow($a)",
            "",
            "[1, b] [[1, b], b]",
        ),
        (
            "$i = [1] $a = [$i] $b = $a grow($i) grow($a)",
            "",
            "[[1, b], b] [[1, b], b]",
        ),
        (
            "$a = [1] $b = f($a, [$a])",
            "a[0] << 2; a[1][0].size",
            "[1, 2] 2",
        ),
        (
            "$a = [1] $s = Sensitive($a) grow($a) $b = $s.unwrap",
            "",
            "[1, b] [1, b]",
        ),
        ("$a = [1] $b = [$a, grow($a)][0]", "", "[1, b] [1, b]"),
        (
            "$a = [1] $b = {k => $a, j => grow($a)}[k]",
            "",
            "[1, b] [1, b]",
        ),
        (
            "$a = {x => 1, y => 2} $b = f($a)",
            "a[0]['x'] = a[0].delete('x')",
            "{y => 2, x => 1} 1",
        ),
    ]);
}

#[test]
fn what_ruby_passes_on_is_still_the_same_and_what_it_copies_is_not() {
    check(&[
        ("$a = [1] $b = f($a) grow($b)", "a[0]", "[1, b] [1, b]"),
        (
            "$a = 1 $b = f()",
            "[+'x', {}].map { |part| part.extend(Comparable) }",
            "1 [x, {}]",
        ),
        (
            "$a = [[1], [2]] $b = f($a)",
            "a[0][1].unshift(a[0][0].pop).size",
            "[[], [1, 2]] 2",
        ),
        ("$a = [1] $b = same($a) grow($b)", "", "[1, b] [1, b]"),
        (
            "$a = [[1]] $b = f($a) grow($b) grow($b[0])",
            "a[0].dup",
            "[[1, b]] [[1, b], b]",
        ),
        (
            "$h = {k => [1]} $a = $h[k] $b = f($h) grow($b)",
            "a[0].delete('k')",
            "[1, b] [1, b]",
        ),
        (
            "$a = [[1]] $b = f($a) |$x| { grow($x) }",
            "a[0].each(&block).size",
            "[[1, b]] 1",
        ),
        (
            "$a = [1] $b = f() || { $a }",
            "(block.call << 2).size",
            "[1, 2] 2",
        ),
        (
            "$a = [1] $b = f()",
            "(call_function('getvar', 'a') << 2).size",
            "[1, 2] 2",
        ),
        (
            "$a = [1] $b = f()",
            "(closure_scope.to_hash['a'] << 2).size",
            "[1, 2] 2",
        ),
        (
            "$b = f()",
            "closure_scope['a'] = x = [1]; (x << 2).size",
            "[1, 2] 2",
        ),
        (
            "$a = [2, 1] $b = f($a)",
            "call_function('inline_template', '<% @a.sort! %>'); a[0].first",
            "[1, 2] 1",
        ),
    ]);
}

#[test]
fn a_backends_answer_stays_changed() {
    let files = [
        (
            "modules/m/lib/puppet/functions/grow.rb",
            "Puppet::Functions.create_function(:grow) { def grow(x); x << 'b'; nil; end }",
        ),
        (
            "modules/m/lib/puppet/functions/backend.rb",
            "Puppet::Functions.create_function(:backend) do
               def backend(key, _, context) = key == 'k' ? ['a'] : context.not_found
             end",
        ),
        (
            "environments/production/hiera.yaml",
            "{version: 5, hierarchy: [{name: own, lookup_key: backend}]}",
        ),
    ];
    let code = "grow(lookup(k)) notify { lookup(k).join: }";
    assert_eq!(resources(compile(code, &files, "")), "Notify[ab]");
}

#[test]
fn a_default_is_a_copy_which_created_resources_share() {
    check(&[(
        "$a = [1] class c($l = $::a) { grow($l) } include c $b = $c::l",
        "",
        "[1] [1, b]",
    )]);
    let code = "define d($l) { grow($l) notify { \"${l}\": } }
        create_resources(d, {x => {}, y => {}}, {l => [1]})";
    assert!(resources(run(code, "")).ends_with("Notify[[1, b]] Notify[[1, b, b]]"));
}

#[test]
fn a_string_changes_in_its_variable_and_in_its_array() {
    check(&[
        ("$b = 1 $a = \"a${b}\" grow($a)", "", "a1b 1"),
        ("$b = 1 $a = \"a${b}\" shout($a)", "", "A1 1"),
        (
            "$b = 1 $a = \"a${b}\" inline_template('<% @a.upcase! %>')",
            "",
            "A1 1",
        ),
        (
            "$b = 1 $a = [\"a${b}\"] f($a)",
            "a[0].each(&:upcase!)",
            "[A1] 1",
        ),
        ("$b = 1 $a = \"a${b}\" $unread = $a grow($a)", "", "a1b 1"),
    ]);
}

#[test]
fn any_other_use_of_its_old_text_is_an_error() {
    let table = [
        ("$t = $s grow($s) notify { $t: }", "$t has its old text"),
        (
            "$t = [$s] grow($s) inline_template('<%= @t %>')",
            "$t has its old text",
        ),
        ("shout([$s]) notify { $s: }", "$s has its old text"),
        (
            "inline_template('<% scope[\"s\"].upcase! %>') getvar(s)",
            "$s has its old text",
        ),
        (
            "notify { n: message => $s } grow($s)",
            "'message' of Notify[n] has its old text",
        ),
        (
            "grow($s) notify { lookup(word): }",
            "Hiera's 'word' has its old text",
        ),
        (
            "f(Sensitive($s))",
            "what a Sensitive holds was changed in place",
        ),
    ];
    for (code, error) in table {
        let outcome = run(&format!("$s = lookup(word)\n{code}"), "a[0].unwrap << 'b'");
        outcome.says(1, &[error, "site.pp:2"]);
    }
}
