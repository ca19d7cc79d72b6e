//! The variables of the environment and the files of settings.

use serde_json::json;

use super::{LAST_ARGUMENT, command, data, fake, first_value, project, result_of, run};

#[test]
fn the_variable_replaces_the_inventory_or_is_refused() {
    let sandbox = project(&[]);
    let with = |text, flags| {
        let mut bolt = command(&sandbox, &format!("inventory show --format json {flags}"));
        sandbox.finish(bolt.env("BOLT_INVENTORY", text))
    };
    with("{targets: [only]}", "").says(0, &[r#""targets":["only"]"#]);
    with("{targets: [only]}", "-i inventory.yaml").says(1, &["not both"]);
    with("inventory.yaml", "").says(1, &["bolt/parse-error", "BOLT_INVENTORY"]);
    with("", "").says(1, &["bolt/parse-error"]);
    with("{version: 1}", "").says(1, &["version 1"]);
}

#[test]
fn what_has_no_effect_is_named() {
    let sandbox = project(&[("bolt-project.yaml", "name: site\npolices: []")]);
    fake(&sandbox, "ssh", LAST_ARGUMENT);
    let with = |options| {
        sandbox.write("inventory.yaml", &format!("config: {{ssh: {options}}}"));
        run(&sandbox, "command run true -t far")
    };
    with("{run_as: ann}").says(0, &["'polices'", "'run_as' of the transport ssh", "run-as"]);
    with("{login-shell: powershell}").says(1, &["login-shell"]);
    with("{tty: 'no'}").says(1, &["'tty' must be true or false"]);
    sandbox.write("bolt-project.yaml", "save-rerun: 'false'");
    run(&sandbox, "group show").says(1, &["'save-rerun' must be true or false"]);
    sandbox.write("bolt-project.yaml", "inventoryfile: gone.yaml");
    run(&sandbox, "command run true -t far").says(1, &["gone.yaml does not exist"]);
}

#[test]
fn logs_have_their_own_levels_and_no_colour() {
    let settings = "name: site\nlog: {console: {level: error}, logs/a: {level: info}, b: disable}";
    let sandbox = project(&[("bolt-project.yaml", settings)]);
    let body = "log::debug('one') log::info('two') log::warn('three') log::error('four')";
    sandbox.write("plans/init.pp", &format!("plan site {{ {body} }}"));
    assert_eq!(run(&sandbox, "plan run site").stderr, "Error: four\n");
    let log = sandbox.read("logs/a");
    let has = |part| log.contains(part);
    assert!(
        has("two") && has("three") && has("Finished: plan site") && !has("one"),
        "{log}"
    );
    assert_eq!(sandbox.mode("logs/a"), 0o600);
    assert!(!sandbox.path("b").exists());
}

#[test]
fn a_catalog_has_the_trusted_data_of_the_projects_command() {
    let sandbox = project(&[
        (
            "bolt-project.yaml",
            "name: site\ntrusted-external-command: who",
        ),
        ("who", "#!/bin/sh\necho \"{\\\"name\\\": \\\"$1\\\"}\""),
    ]);
    let body = "$r = apply(web1) { notify { $trusted['external']['name']: } }.first
        return [$r.report['resource_statuses'].keys, $r.catalog['resources'][-1]['title'], $r.message]";
    let summary = "changed: 1, failed: 0, unchanged: 0 skipped: 0, noop: 0";
    assert_eq!(
        result_of(&sandbox, body),
        json!([["Notify[web1]"], "web1", summary])
    );
}

const BOTH: &str = r#"{"implementations": [{"name": "both.rb", "requirements": ["puppet-agent"]},
    {"name": "both.sh", "requirements": ["shell"]}]}"#;
const IN_RUBY: &str = "#!/opt/puppetlabs/puppet/bin/ruby\nprint 'ruby'";

#[test]
fn a_task_gets_an_implementation_that_the_target_can_run() {
    if std::path::Path::new("/opt/puppetlabs/puppet/bin/ruby").exists() {
        return;
    }
    let inventory = format!(
        "targets: [far, {{uri: agent, features: [puppet-agent]}}]\nconfig: {{ssh: {{bunraku-path: {}}}}}",
        env!("CARGO_BIN_EXE_bunraku")
    );
    let sandbox = project(&[
        ("inventory.yaml", &inventory),
        ("tasks/both.json", BOTH),
        ("tasks/both.rb", IN_RUBY),
        ("tasks/both.sh", "#!/bin/sh\nprintf shell"),
        ("tasks/only.rb", IN_RUBY),
    ]);
    fake(&sandbox, "ssh", LAST_ARGUMENT);
    let body = "apply_prep(far)
        $both = run_task('site::both', [far, agent, localhost]).map |$r| { $r.message }
        return [$both, run_task('site::only', far).first.message, get_target(far).features]";
    let expected = json!([["shell", "ruby", "ruby"], "ruby", ["puppet-agent"]]);
    assert_eq!(result_of(&sandbox, body), expected);

    sandbox.write("tasks/both.rb", &format!("{IN_RUBY}\nrequire \"puppet\""));
    assert_eq!(
        first_value(&sandbox, "task run site::both -t localhost")["_output"],
        "shell"
    );
}

#[test]
fn targets_reach_a_plan_as_one_string() {
    let sandbox = project(&[(
        "plans/init.pp",
        "plan site(String $nodes) { return $nodes }",
    )]);
    assert_eq!(data(&sandbox, "plan run site -t a,b -t c"), "a,b,c");
}

#[test]
fn the_flag_and_the_variable_must_name_one_project() {
    let sandbox = project(&[("other/inventory.yaml", "targets: [other]")]);
    let with = |flags| {
        let mut bolt = command(&sandbox, &format!("inventory show {flags}"));
        sandbox.finish(bolt.env("BOLT_PROJECT", "other"))
    };
    with("").says(0, &["other"]);
    with("--project ROOT/other/").says(0, &["other"]);
    with("--project .").says(1, &["different projects"]);
}

#[test]
fn an_inventory_has_bolts_order_and_may_hold_anchors() {
    let inventory = "shared: &shared {vars: {a: 1}}\ntargets: [one, {uri: two, <<: *shared}]";
    let sandbox = project(&[("inventory.yaml", inventory)]);
    run(&sandbox, "inventory show").says(
        0,
        &["two\n  one", "'shared' of the group 'all' has no effect"],
    );
    let shown = data(&sandbox, "inventory show -t one,else");
    assert_eq!(
        [
            &shown["inventory"]["targets"][0],
            &shown["adhoc"]["targets"][0]
        ],
        ["one", "else"]
    );
    sandbox.write("inventory.yaml", "nodes: [one]");
    run(&sandbox, "inventory show").says(1, &["write 'targets'"]);
}

#[test]
fn a_lookup_has_the_facts_of_its_target() {
    let sandbox = project(&[
        (
            "hiera.yaml",
            "{version: 5, hierarchy: [{name: a, paths: ['%{facts.kernel}.yaml', common.yaml]}]}",
        ),
        ("data/Linux.yaml", "key: own"),
        ("data/common.yaml", "key: common"),
    ]);
    assert_eq!(
        data(&sandbox, "lookup key -t web1")[0]["value"]["value"],
        "own"
    );
}
