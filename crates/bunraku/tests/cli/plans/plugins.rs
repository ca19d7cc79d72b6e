//! Plugins, in inventories, settings and plans.

use serde_json::{Value, json};

use super::{LAST_ARGUMENT, data, fake, project, result_of, run};
use crate::sandbox::Sandbox;

fn first_target(sandbox: &Sandbox) -> Value {
    data(sandbox, "inventory show --detail")["targets"][0].take()
}

const COUNTER: (&str, &str) = (
    "tasks/count.sh",
    "#!/bin/sh\necho >>ROOT/counted; echo \"{\\\"value\\\": $(wc -l <ROOT/counted)}\"",
);

#[test]
fn a_reference_is_resolved_before_it_is_merged_and_only_if_needed() {
    let inventory = "groups:
- {name: near, config: {ssh: {_plugin: yaml, filepath: ssh.yaml}}, targets: [{uri: a, config: {ssh: {port: 5}}}]}
- {name: locked, vars: {key: {_plugin: env_var, var: NOT_SET_HERE}}, targets: [b]}";
    let sandbox = project(&[
        ("inventory.yaml", "{_plugin: yaml, filepath: real.yaml}"),
        ("real.yaml", inventory),
        (
            "ssh.yaml",
            "\u{feff}port: 4\r\nuser: {_plugin: puppet_connect_data, key: who}\r\n",
        ),
        ("puppet_connect_data.yaml", "who: ann"),
    ]);
    let shown = data(&sandbox, "inventory show --detail -t a");
    assert_eq!(
        shown["targets"][0]["config"]["ssh"],
        json!({"port": 5, "user": "ann", "host": "a"})
    );
    run(&sandbox, "inventory show -t b").says(1, &["'locked'", "NOT_SET_HERE"]);
    sandbox.write("real.yaml", "{_plugin: yaml, filepath: inventory.yaml}");
    run(&sandbox, "inventory show").says(1, &["limit"]);
    run(&sandbox, "task show").ok();
}

#[test]
fn a_module_is_a_plugin_with_settings() {
    let settings = "name: site\nplugins: {cloud: {zone: {_plugin: env_var, var: NOT_SET_HERE, default: north}}}";
    let sandbox = project(&[
        ("bolt-project.yaml", settings),
        ("inventory.yaml", "targets: {_plugin: cloud, size: 2}"),
        (
            "modules/cloud/bolt_plugin.json",
            r#"{"hooks": {"resolve_reference": {"task": "cloud::list"}}}"#,
        ),
        (
            "modules/cloud/tasks/list.json",
            r#"{"parameters": {"zone": {"type": "String"}, "size": {"type": "Integer"}}}"#,
        ),
        (
            "modules/cloud/tasks/list.sh",
            "#!/bin/sh\necho \"{\\\"value\\\": [{\\\"name\\\": \\\"t\\\", \\\"vars\\\": $(cat)}]}\"",
        ),
    ]);
    let expected = json!({"zone": "north", "size": 2, "_boltdir": "ROOT", "_task": "cloud::list"});
    assert_eq!(first_target(&sandbox)["vars"], expected);
    assert!(
        !run(&sandbox, "inventory show --stream")
            .ok()
            .contains("north")
    );
    assert!(
        data(&sandbox, "plugin show")["plugins"]["resolve_reference"]
            .get("cloud")
            .is_some()
    );

    for (settings, part) in [
        ("{cloud: {zon: a}}", "no setting 'zon'"),
        (
            "{cloud: {zone: {_plugin: cloud}}}",
            "need that plugin itself",
        ),
        ("{}", "needs a value for 'zone'"),
    ] {
        sandbox.write("bolt-project.yaml", &format!("plugins: {settings}"));
        run(&sandbox, "inventory show").says(1, &[part]);
    }
    sandbox.write("inventory.yaml", "targets: {_plugin: vault}");
    run(&sandbox, "inventory show").says(1, &["no plugin 'vault'", "puppetlabs-vault"]);
}

#[test]
fn only_a_cached_value_is_not_asked_for_again() {
    let inventory =
        "targets: [{name: a, vars: {n: {_plugin: task, task: 'site::count', _cache: {ttl: 600}}}}]";
    let sandbox = project(&[COUNTER, ("inventory.yaml", inventory)]);
    let number = || first_target(&sandbox)["vars"]["n"].take();
    assert_eq!([number(), number()], [1, 1]);
    assert_eq!(sandbox.mode(".plugin_cache.json"), 0o600);
    run(&sandbox, "group show --clear-cache").ok();
    assert_eq!(number(), 2);
    let body =
        "return [1, 2].map |$_| { resolve_references({_plugin => task, task => 'site::count'}) }";
    assert_eq!(result_of(&sandbox, body), json!([3, 4]));
}

#[test]
fn secrets_are_encrypted_for_inventories() {
    let sandbox = project(&[]);
    run(&sandbox, "secret createkeys").says(0, &["ROOT/keys/private_key.pkcs7.pem"]);
    assert_eq!(sandbox.mode("keys/private_key.pkcs7.pem"), 0o600);
    let sealed = run(&sandbox, "secret encrypt sésame").ok();
    run(&sandbox, "secret createkeys").says(1, &["--force"]);
    assert_eq!(
        run(&sandbox, &format!("secret decrypt {sealed}")).ok(),
        "sésame\n"
    );
    run(&sandbox, "secret decrypt plain").says(1, &["ENC[PKCS7"]);
    let (start, end) = sealed.trim().split_at(60);
    let reference = format!("{{_plugin: pkcs7, encrypted_value: \"{start}\\n  {end}\\n\"}}");
    sandbox.write(
        "inventory.yaml",
        &format!("targets: [a]\nvars: {{word: {reference}}}"),
    );
    assert_eq!(first_target(&sandbox)["vars"]["word"], "sésame");
}

#[test]
fn the_library_hook_installs_an_agent_before_the_facts_are_read() {
    let inventory = "plugin_hooks: {puppet_library: {plugin: task, task: 'site::count'}}
config: {ssh: {bunraku-path: ROOT/bin/agent}}
targets: [far, {uri: ready, features: [puppet-agent]}]";
    let sandbox = project(&[COUNTER, ("inventory.yaml", inventory)]);
    fake(&sandbox, "ssh", LAST_ARGUMENT);
    fake(&sandbox, "agent", "echo '{}'");
    sandbox.write(
        "plans/init.pp",
        "plan site { apply_prep(all) apply_prep(all) }",
    );
    run(&sandbox, "plan run site --noop").says(0, &["task site::count on far"]);
    assert!(!sandbox.path("counted").exists());
    run(&sandbox, "plan run site").ok();
    assert_eq!(sandbox.read("counted"), "\n");
}
