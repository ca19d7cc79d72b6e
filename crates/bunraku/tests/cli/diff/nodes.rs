//! What a node gets from its classifier and from the other nodes.

use super::{DIFF, two_versions};
use crate::sandbox::Sandbox;

#[test]
fn a_node_is_seen_as_the_server_sees_it() {
    let class = |word: &str| {
        format!(
            "class shop($x) {{ notify {{ 'n': message => \"{word} $x $site $environment ${{trusted[authenticated]}}\" }} }}"
        )
    };
    let sandbox = two_versions(
        "",
        &class("new"),
        &[
            (
                "etc/puppet.conf",
                "[server]\nnode_terminus = exec\nexternal_nodes = ROOT/enc",
            ),
            (
                "enc",
                "#!/bin/sh\necho 'classes: {shop: {x: 1}}'; echo 'parameters: {site: s}'
                 case $1 in b) echo 'environment: test';; c) echo 'environment: gone';; esac",
            ),
            ("environments/production/manifests/site.pp", &class("old")),
            ("environments/test/manifests/site.pp", &class("test")),
            ("facts/b.json", "{}"),
            ("facts/c.json", "{}"),
        ],
    );
    let diff = |from: &str| {
        sandbox.run_line(&format!(
            "diff --from environments/{from} --to new --facts facts"
        ))
    };
    let parts = [
        "1 change on 1 node: a",
        "+ \"new 1 s production remote\"",
        "Note on 1 node: b\n  The classifier puts it in the environment test",
        "Failure on 1 node: c\n  the classifier names the environment 'gone'",
    ];
    diff("production").says(1, &parts);
    diff("test").says(
        1,
        &["1 change on 2 nodes: a, b", "+ \"new 1 s test remote\""],
    );
    sandbox
        .run_line("catalog compile b --facts facts/b.json --render-as json")
        .says(0, &["test 1 s test"]);
}

/// Three web servers export, and the node `a` collects.
fn pool(old_port: &str, new_port: &str) -> Sandbox {
    let code = |port: &str| {
        format!(
            "if $role == 'web' {{ Notify <<| tag == pool |>> }}
             else {{ @@notify {{ $trusted[certname]: tag => pool, message => \"${{networking[ip]}}:{port}\" }} }}"
        )
    };
    let sandbox = two_versions(&code(old_port), &code(new_port), &[]);
    for number in 1..=3 {
        let facts = format!("{{role: back, networking: {{ip: 10.0.0.{number}}}}}");
        sandbox.write(&format!("facts/w{number}.test.yaml"), &facts);
    }
    sandbox
}

#[test]
fn a_changed_export_is_shown_once_and_on_its_collector() {
    let folded = "1 change on 3 nodes: w1.test, w2.test, w3.test
  ~ @@Notify[<name>] message
      - \"<address>:80\"
      + \"<address>:81\"";
    let collected = "3 changes on 1 node: a
  ~ Notify[w1.test] message
      - \"10.0.0.1:80\"
      + \"10.0.0.1:81\"";
    pool("80", "81")
        .run_line(DIFF)
        .says(2, &[folded, collected, "4 changed"]);
    pool("80", "80").run_line(DIFF).says(0, &["4 unchanged"]);
}

#[test]
fn a_change_that_is_collected_from_many_nodes_is_shown_once() {
    let code = |port: u16| {
        format!(
            "@@notify {{ $trusted[certname]: message => {port} }}
             Notify <<| title != $trusted[certname] |>>"
        )
    };
    let sandbox = two_versions(&code(80), &code(81), &[]);
    for number in 1..20 {
        sandbox.write(&format!("facts/w{number}.json"), "{}");
    }
    let outcome = sandbox.run_line(DIFF);
    outcome.says(
        2,
        &[
            "2 changes on 20 nodes",
            "~ Notify[<exporter's name>] message",
            "20 exporters",
        ],
    );
    assert_eq!(outcome.stdout.matches("+ 81").count(), 2);
}

#[test]
fn a_node_that_fails_keeps_its_exports() {
    let failure = "Failure on 3 nodes: w1.test, w2.test, w3.test\n  no <name>";
    pool("80", "${fail(join(['no ', $trusted[certname]]))}")
        .run_line(DIFF)
        .says(1, &[failure, "1 unchanged"]);
}

#[test]
fn a_collector_fails_if_the_new_exports_collide() {
    let code = "if $role == 'web' { Notify <<| |>> } else { @@notify { 'same': } }";
    let others = [
        ("facts/b.json", r#"{"role": 1}"#),
        ("facts/c.json", r#"{"role": 1}"#),
    ];
    two_versions("", code, &others)
        .run_line(DIFF)
        .says(1, &["Failure on 1 node: a", "exported by both b and c"]);
}
