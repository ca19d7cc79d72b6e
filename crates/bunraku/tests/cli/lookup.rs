//! `lookup` and `facts show`.

use crate::sandbox::Sandbox;

#[test]
fn values_come_merged_checked_and_explained() {
    let levels = "version: 5\nhierarchy:\n\
        - {name: wrapped, data_hash: m::wrap, path: '%{role}.yaml'}\n- {name: c, path: c.yaml}";
    let sandbox = Sandbox::new(&[
        ("environments/production/hiera.yaml", levels),
        ("environments/production/manifests/site.pp", "$late = 'set'"),
        (
            "environments/production/data/web.yaml",
            "ports: [443, --80]",
        ),
        (
            "environments/production/data/c.yaml",
            "ports: ['80', 22]\nlate: '%{late}'",
        ),
        (
            "modules/m/functions/wrap.pp",
            "function m::wrap($options, $context) { yaml_data($options, $context) }",
        ),
        ("facts.yaml", "role: web"),
    ]);
    let lookup = |line| sandbox.run_line(&format!("lookup --node other --facts facts.yaml {line}"));
    let table = [
        ("none ports", "---\n- 443\n- \"--80\"\n"),
        (
            "ports --merge deep --knock-out-prefix -- --render-as json",
            "[22,443]\n",
        ),
        ("none --default x --render-as s", "x\n"),
        ("late --compile", "--- set\n"),
    ];
    for (line, expected) in table {
        assert_eq!(lookup(line).ok(), expected, "{line}");
    }
    lookup("none").says(1, &["'none'"]);
    lookup("ports --type String").says(1, &["String"]);
    lookup("none --explain").says(0, &["Level \"wrapped\"", "data/web.yaml", "No such key"]);
    sandbox
        .run_line("lookup --node other ports")
        .says(1, &["--facts"]);
}

#[test]
fn facts_show_has_those_of_modules_and_gives_up_on_one_that_hangs() {
    let sandbox = Sandbox::new(&[
        ("modules/m/facts.d/quick.txt", "quick=yes"),
        ("modules/m/facts.d/slow.sh", "#!/bin/sh\nsleep 100"),
    ]);
    let outcome =
        sandbox.run_line("facts show quick puppetversion --fact_timeout 1 --render-as json");
    outcome.says(
        0,
        &[
            r#"{"puppetversion":"8.10.0","quick":"yes"}"#,
            "slow.sh",
            "fact_timeout",
        ],
    );
}
