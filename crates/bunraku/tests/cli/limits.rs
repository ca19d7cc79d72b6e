//! Input past the limits of docs/limits.md.

use crate::language::compile;
use crate::sandbox::Sandbox;

#[test]
fn values_that_grow_stop_at_a_limit() {
    // `$tree` and `$pages` are small in memory, since their parts are shared.
    let values = "$page = sprintf('%1000000s', '') $pages = Integer[1, 300].map |$n| { $page }
        $wide = Array(Integer[1, 10000]) \
          $tree = Integer[1, 10].reduce($wide) |$half, $n| { [$half, $half] }";
    let table = [
        "$tree.flatten",
        "$pages.join",
        "$wide.join($page)",
        "\"${pages}\"",
        "String($pages)",
        "notice($pages)",
        "Array(Integer[1, 20000000])",
        &format!("\"{}\"", "${page}".repeat(300)),
        "Integer[1, 60].reduce($wide) |$half, $n| { $half + $half }",
        "Integer[1, 60].reduce([1]) |$half, $n| { [$half, $half] } == [1]",
        "Integer[1, 60].reduce({}) |$half, $n| { $half + { $n => $half } }",
        "Integer[1, 60].reduce([1]) |$half, $n| { $half << Sensitive($half) }",
        "Integer[1, 60].reduce(Any) |$half, $n| { Tuple[$half, $half] }",
        "sprintf('%300s', '').regsubst(' ', $page, 'G')",
    ];
    for code in table {
        compile(&format!("{values}\n$result = {code}"), &[], "").says(1, &["limit", "site.pp:3"]);
    }
}

#[test]
fn nesting_recursion_and_aliases_stop_at_a_limit() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    let aliases: String = (1..60)
        .map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1))
        .collect();
    let table = [
        (format!("$a = {}", nested(200_000)), String::new()),
        ("function f($n) { f($n + 1) } f(0)".into(), String::new()),
        (
            "define d { d { \"${title}x\": } } d { x: }".into(),
            String::new(),
        ),
        (
            "$t = '<%= inline_epp($t) %>' inline_epp($t)".into(),
            String::new(),
        ),
        ("lookup(a59)".into(), format!("a0: &a0 [x, x]\n{aliases}")),
        ("lookup(a)".into(), format!("a: {}", nested(600))),
    ];
    for (code, data) in table {
        let files = [
            (
                "etc/hiera.yaml",
                "version: 5\nhierarchy: [{name: a, path: a}]",
            ),
            ("etc/data/a", &data),
        ];
        let outcome = compile(&code, &files, "");
        outcome.says(1, &["limit"]);
        assert!(outcome.stderr.len() < 20_000);
    }
}

#[test]
fn a_search_stops_at_a_limit_even_if_each_position_is_within_it() {
    compile(
        "notice(sprintf('%0600d!', 0) =~ /0*0*0*(?!0|!|$)/)",
        &[],
        "",
    )
    .says(1, &["limit"]);
}

#[test]
fn a_huge_file_is_refused_unread() {
    let sandbox = Sandbox::new(&[]);
    std::fs::File::create(sandbox.path("huge.pp"))
        .unwrap()
        .set_len(1 << 40)
        .unwrap();
    sandbox
        .run_line("parser validate huge.pp")
        .says(1, &["huge.pp is larger than the limit"]);
    sandbox
        .run_line("epp render -e <%=file('ROOT/huge.pp')%>")
        .says(1, &["huge.pp is larger than the limit"]);
}
