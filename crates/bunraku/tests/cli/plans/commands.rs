//! `--rerun`, `--stream`, `plan new`, `plan convert`, `module show` and `--version`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use super::{command, data, project, run};
use crate::sandbox::Sandbox;

#[test]
fn a_run_is_repeated_where_it_failed() {
    let plan = "plan site(TargetSpec $targets = all) { return get_targets($targets) }";
    let sandbox = project(&[("plans/init.pp", plan)]);
    let names =
        |wanted| data(&sandbox, &format!("inventory show --rerun {wanted}"))["targets"].take();
    run(&sandbox, "command run true --rerun all").says(1, &[".rerun.json"]);
    run(&sandbox, "command run true -t web1,winrm://far").says(1, &["'winrm' is not supported"]);
    assert_eq!(
        [names("failure"), names("success")],
        [json!(["winrm://far"]), json!(["web1"])]
    );
    run(&sandbox, "command run true -t web2 --no-save-rerun").ok();
    run(&sandbox, "command run true -t web2 --rerun all").says(1, &["only one of"]);
    run(&sandbox, "command run true --rerun success").says(0, &["Successful on 1 target: web1"]);
    // No target failed, and that must not bring in the plan's default.
    assert_eq!(data(&sandbox, "plan run site --rerun failure"), json!([]));
    assert!(!sandbox.path(".rerun.json").exists());
}

/// Runs `line`, whose work ends only once `expected` has been printed, or after a minute.
fn prints_while_running(sandbox: &Sandbox, line: &str, expected: &str) {
    let wait = "#!/bin/sh\necho first\nfor _ in $(seq 600); do [ -e ROOT/seen ] && exit; sleep 0.1; done; false";
    sandbox.write("wait", wait);
    let mut bolt = command(sandbox, line)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let lines = BufReader::new(bolt.stdout.take().unwrap()).lines();
    for printed in lines.map(Result::unwrap) {
        if printed.starts_with(expected) {
            sandbox.write("seen", "");
        }
    }
    assert!(bolt.wait().unwrap().success());
}

#[test]
fn output_is_streamed_without_a_tasks_secret() {
    let task = "#!/bin/sh\necho busy >&2; printf '{\\n\"_sensitive\":\\n\"CANARY\"}'";
    let sandbox = project(&[("tasks/key.sh", task)]);
    prints_while_running(
        &sandbox,
        "command run ROOT/wait -t web1 --stream",
        "[web1] out: first",
    );
    let printed = run(&sandbox, "task run site::key -t web1 --stream").ok();
    assert!(
        printed.contains("[web1] err: busy") && !printed.contains("CANARY"),
        "{printed}"
    );
}

#[test]
fn the_changes_of_a_catalog_are_shown_as_they_happen() {
    let plan = "plan site { apply(web1) { file { 'ROOT/made': content => '' } -> exec { 'ROOT/wait': } } }";
    let sandbox = project(&[("plans/init.pp", plan)]);
    prints_while_running(
        &sandbox,
        "plan run site",
        "[web1] Notice: /Stage[main]/Main/File[",
    );
}

#[test]
fn a_new_plan_runs_and_replaces_none() {
    let sandbox = project(&[("scripts/it's.sh", "#!/bin/sh\nprintf ran")]);
    for (name, flags) in [("site::a::b", ""), ("site", "--pp")] {
        run(
            &sandbox,
            &format!("plan new {name} {flags} --script site/scripts/it's.sh"),
        )
        .ok();
        assert_eq!(
            data(&sandbox, &format!("plan run {name}"))[0]["value"]["stdout"],
            "ran"
        );
    }
    run(&sandbox, "plan new site").says(1, &["exists"]);
    run(&sandbox, "plan new other::a").says(1, &["starts with 'site'"]);
    run(&sandbox, "plan new site::../a").says(1, &["not a valid name"]);
    assert_eq!(
        data(&sandbox, "plan show --filter ::a::")["plans"][0][0],
        "site::a::b"
    );
}

#[test]
fn modules_and_the_version_are_shown() {
    let sandbox = project(&[
        (
            "modules/web/metadata.json",
            r#"{"name": "acme-web", "version": "1.2.0"}"#,
        ),
        ("modules/web/tasks/up.sh", "#!/bin/sh"),
    ]);
    let listed = &data(&sandbox, "module show")["ROOT/modules"];
    assert_eq!(*listed, json!([{"name": "acme/web", "version": "1.2.0"}]));
    assert_eq!(
        data(&sandbox, "module show acme-web")["tasks"],
        json!(["web::up"])
    );
    run(&sandbox, "module show none").says(1, &["bolt/unknown-module"]);
    assert_eq!(run(&sandbox, "--version").ok(), "4.0.0\n");
}

#[test]
fn a_converted_plan_does_what_its_yaml_did() {
    let yaml = r#"
description: Greets.
parameters:
  word: {type: String, default: "it's", description: What to say.}
steps:
  - name: said
    task: site::echo
    targets: web1
    catch_errors: true
    parameters: {word: "${word}!"}
  - name: size
    eval: |
      $said.first.message.length
  - message: $size
return: [$size, "a \"${word}\""]
"#;
    let code = r#"# Greets.
# @param word What to say.
plan site::hi (
  String $word = 'it\'s',
) {
  $said = run_task('site::echo', 'web1', {'word' => "${word}!", '_catch_errors' => true})
  $size = with() || {
    $said.first.message.length
  }
  out::message($size)
"#;
    let sandbox = project(&[("plans/hi.yaml", yaml)]);
    let expected = json!([7, "a \"it's\""]);
    assert_eq!(data(&sandbox, "plan run site::hi"), expected);
    let converted = run(&sandbox, "plan convert site::hi").ok();
    assert!(converted.starts_with(code), "{converted}");
    assert_eq!(run(&sandbox, "plan convert plans/hi.yaml").ok(), converted);

    std::fs::remove_file(sandbox.path("plans/hi.yaml")).unwrap();
    sandbox.write("plans/hi.pp", &converted);
    assert_eq!(data(&sandbox, "plan run site::hi"), expected);
    run(&sandbox, "plan convert site::hi").says(1, &["hi.pp is not a plan in YAML"]);
}

#[test]
fn the_details_of_a_target_show_no_password_of_its_uri() {
    let inventory = "targets: [{name: db, uri: 'ssh://ada:CANARY@far:2200'}]";
    let sandbox = project(&[("inventory.yaml", inventory)]);
    let shown = data(&sandbox, "inventory show --detail -t db");
    assert_eq!(shown["targets"][0]["uri"], "ssh://ada@far:2200");
    assert!(!shown.to_string().contains("CANARY"), "{shown}");
}

#[test]
fn a_command_that_bunraku_lacks_is_named() {
    let sandbox = project(&[]);
    for line in ["guide", "project migrate", "module generate-types"] {
        run(&sandbox, line).says(1, &[&format!("'bolt {line}' is not supported")]);
    }
}

#[test]
fn a_plan_that_is_no_yaml_is_an_error_in_the_code() {
    let sandbox = project(&[("plans/bad.yaml", "steps: []\nreturn: \"\\$\"")]);
    let error = data(&sandbox, "plan run site::bad");
    assert_eq!(error["kind"], "bolt/pal-error");
    assert_eq!(error["details"]["line"], 2);
}
