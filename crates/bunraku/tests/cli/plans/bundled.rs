//! The modules that come with Bunraku. Fake programs stand in for the system's.

use serde_json::json;

use super::{LAST_ARGUMENT, data, fake, first_value, project, result_of, run};
use crate::sandbox::Sandbox;

/// With the targets `shell` and `agent`, which differ in the wording of results.
fn with_two_kinds_of_target() -> Sandbox {
    let inventory = "config: {transport: local, local: {bundled-ruby: false}}\n\
        targets: [shell, {name: agent, features: [puppet-agent]}]";
    project(&[("inventory.yaml", inventory)])
}

#[test]
fn packages_are_installed_shown_and_removed() {
    let sandbox = with_two_kinds_of_target();
    let query = "[ -e ROOT/state ] && echo \"install ok installed $(cat ROOT/state)\"";
    fake(&sandbox, "dpkg-query", query);
    fake(&sandbox, "apt-cache", "echo '  Candidate: 2.0'");
    let change = "case $* in *remove*) rm ROOT/state;; *bad*) echo 'E: \"no\"'; exit 100;;
        *=1.0) echo 1.0 >ROOT/state;; *) echo 2.0 >ROOT/state;; esac";
    fake(&sandbox, "apt-get", change);
    for (line, expected) in [
        (
            "shell action=status",
            json!({"status": "uninstalled", "version": ""}),
        ),
        ("agent action=uninstall", json!({"status": "absent"})),
        (
            "shell action=install --noop",
            json!({"status": "would install", "version": "", "_noop": true}),
        ),
        (
            "shell action=install version=1.0",
            json!({"status": "installed", "version": "1.0", "latest": "2.0"}),
        ),
        (
            "agent action=install",
            json!({"status": "present", "version": "1.0"}),
        ),
        (
            "agent action=status",
            json!({"status": "out of date", "version": "1.0", "latest": "2.0"}),
        ),
        (
            "shell action=upgrade",
            json!({"old_version": "1.0", "version": "2.0"}),
        ),
        (
            "agent action=status",
            json!({"status": "up to date", "version": "2.0"}),
        ),
        ("shell action=uninstall", json!({"status": "uninstalled"})),
    ] {
        let line = format!("task run package name=tool provider=apt -t {line}");
        assert_eq!(first_value(&sandbox, &line), expected, "{line}");
    }
    let install = |name| {
        let line = format!("task run package provider=apt action=install -t shell name={name}");
        first_value(&sandbox, &line)["_error"]["msg"].take()
    };
    assert_eq!(install("bad"), "E: \"no\"");
    assert_eq!(install("--purge"), "'--purge' is not a valid name");
}

#[test]
fn the_status_of_another_providers_package_installs_nothing() {
    let sandbox = with_two_kinds_of_target();
    fake(&sandbox, "gem", "");
    let line = "task run package -t agent action=status name=tool provider=gem";
    assert_eq!(
        first_value(&sandbox, line),
        json!({"status": "absent", "version": ""})
    );
    let calls = sandbox.read("calls");
    assert!(
        calls.contains("gem list") && !calls.contains("install"),
        "{calls}"
    );
}

#[test]
fn services_are_changed_only_if_an_agent_would() {
    let sandbox = with_two_kinds_of_target();
    let code = "case $1 in is-active) [ -e ROOT/up ];; is-enabled) echo disabled;;
        start) touch ROOT/up;; show) echo MainPID=1; echo ActiveState=active;; esac";
    fake(&sandbox, "systemctl", code);
    for (line, expected) in [
        (
            "agent action=status",
            json!({"status": "stopped", "enabled": "false"}),
        ),
        ("agent action=stop", json!({"status": "in_sync"})),
        ("agent action=start", json!({"status": "started"})),
        ("agent action=start", json!({"status": "in_sync"})),
        ("agent action=enable", json!({"status": "enabled"})),
        (
            "shell action=restart",
            json!({"status": "MainPID=1,ActiveState=active"}),
        ),
    ] {
        let line = format!("task run service name=web -t {line}");
        assert_eq!(first_value(&sandbox, &line), expected, "{line}");
    }
    let calls = sandbox.read("calls");
    let changes = calls
        .lines()
        .filter(|call| !call.contains(" is-") && !call.contains(" show"));
    let expected = ["start", "enable", "restart"].map(|action| format!("systemctl {action} web"));
    assert_eq!(changes.collect::<Vec<_>>(), expected);
}

#[test]
fn puppet_conf_asks_the_targets_own_program() {
    if std::path::Path::new("/opt/puppetlabs/bin/puppet").exists() {
        return;
    }
    let sandbox = with_two_kinds_of_target();
    fake(&sandbox, "puppet", "echo 'Warning: old' >&2; echo master");
    let get = first_value(
        &sandbox,
        "task run puppet_conf -t shell action=get setting=server",
    );
    assert_eq!(
        get,
        json!({"status": "master", "setting": "server", "section": "main"})
    );
    run(
        &sandbox,
        "task run puppet_conf -t shell action=set setting=noop value=true section=agent",
    )
    .ok();
    assert!(
        sandbox
            .read("calls")
            .ends_with("puppet config set --section agent noop true\n")
    );
}

#[test]
fn facts_are_gathered_and_kept() {
    let sandbox = project(&[
        ("files/facts/a", "#!/bin/sh\necho one=1=2"),
        ("files/facts/b", "#!/bin/sh\necho 'two: [2]'"),
    ]);
    fake(&sandbox, "ssh", LAST_ARGUMENT);
    let body = "run_plan('facts', [web1, 'ssh://far'])
        run_plan('facts::external', web1, path => 'ROOT/files/facts')
        [$here, $far] = get_targets([web1, 'ssh://far']).map |$target| { $target.facts }
        return [$here['kernel'], $here['one'], $here['two'], $far['os']['family'] == $here['os']['family']]";
    assert_eq!(
        result_of(&sandbox, body),
        json!(["Linux", "1=2", [2], true])
    );
}

#[test]
fn canaries_go_first_and_results_are_aggregated() {
    let task = "#!/bin/sh\necho '{\"none\": null, \"list\": [\"a\", {\"b\": null}]}'";
    let sandbox = project(&[("tasks/mixed.sh", task)]);
    let failed = data(&sandbox, "plan run canary -t web command=false");
    let kind = |place: usize| &failed["details"]["result_set"][place]["value"]["_error"]["kind"];
    assert_eq!(
        [kind(0), kind(1)],
        ["puppetlabs.tasks/command-error", "canary/skipped-target"]
    );
    assert_eq!(
        data(&sandbox, "plan run canary -t web command=true")[1]["status"],
        "success"
    );
    assert_eq!(
        data(&sandbox, "plan run canary -t web")["kind"],
        "canary/invalid-params"
    );
    assert_eq!(
        data(
            &sandbox,
            "plan run aggregate::count -t web task=site::mixed"
        ),
        json!({"none": {"": 2}, "list": {"[\"a\", {\"b\"=>nil}]": 2}})
    );
    let names = data(&sandbox, "plan run aggregate::targets -t web command=true");
    assert_eq!(names["exit_code"], json!({"0": ["web1", "web2"]}));
}

#[test]
fn a_reboot_is_awaited() {
    // The interpreter answers in place of the tasks, so that nothing can reboot this machine.
    let inventory = "targets: [back, {name: stuck, config: {local: {interpreters: {sh: ROOT/bin/stuck}}}}]\n\
        config: {transport: local, local: {interpreters: {sh: ROOT/bin/back}}}";
    let sandbox = project(&[("inventory.yaml", inventory)]);
    fake(
        &sandbox,
        "back",
        "[ $PT__task = reboot ] && touch ROOT/booted; ls ROOT/booted; true",
    );
    fake(&sandbox, "stuck", "echo same");
    let failed = data(
        &sandbox,
        "plan run reboot -t all disconnect_wait=0 reconnect_timeout=0",
    );
    assert_eq!(failed["kind"], "bolt/reboot-failed");
    let results = &failed["details"]["result_set"];
    assert_eq!(results[0]["value"], json!({"_output": "rebooted"}));
    assert_eq!(results[1]["value"]["_error"]["kind"], "bolt/reboot-timeout");
}

#[test]
fn tasks_find_their_helpers() {
    let in_ruby = "#!/usr/bin/env ruby
require_relative '../../ruby_task_helper/files/task_helper'
require_relative '../../ruby_plugin_helper/lib/plugin_helper'
Class.new(TaskHelper) do
  include RubyPluginHelper
  def task(given:, **)
    debug 'seen'
    apply_mapping({ 'got' => given[:path] }, { 'a' => [7] })
  end
end.run";
    let in_bash =
        "#!/usr/bin/env bash\nsource $PT__installdir/bash_task_helper/files/task_helper.sh
echo noise; task-output got \"$word\"$'\\n\\\\'; [[ $word == good ]] || task-fail why 3";
    let sandbox = project(&[
        ("tasks/r.rb", in_ruby),
        (
            "tasks/r.json",
            r#"{"files": ["ruby_task_helper/files/task_helper.rb", "ruby_plugin_helper/lib/plugin_helper.rb"]}"#,
        ),
        ("tasks/b.sh", in_bash),
        (
            "tasks/b.json",
            r#"{"files": ["bash_task_helper/files/task_helper.sh"]}"#,
        ),
    ]);
    let task = |line| first_value(&sandbox, &format!("task run -t web1 site::{line}"));
    assert_eq!(task(r#"r given={"path":"a.0"}"#), json!({"got": 7}));
    let error = &task(r#"r given={"path":"b"}"#)["_error"];
    assert_eq!(
        [&error["kind"], &error["details"]["debug"][0]],
        ["RuntimeError", "seen"]
    );
    assert_eq!(task("b word=good"), json!({"got": "good\n\\"}));
    let failed = task("b word=\"");
    assert_eq!(
        [&failed["got"], &failed["_output"]],
        ["\"\n\\", "noise\nwhy"]
    );
}

#[test]
fn a_task_in_python_finds_its_helper() {
    let task = "#!/usr/bin/env python3
import os, sys
sys.path.append(os.path.dirname(__file__) + '/../../python_task_helper/files')
from task_helper import TaskHelper
class Twice(TaskHelper):
    def task(self, args):
        return {'twice': args['n'] * 2}
Twice().run()";
    let sandbox = project(&[
        ("tasks/p.py", task),
        (
            "tasks/p.json",
            r#"{"files": ["python_task_helper/files/task_helper.py"]}"#,
        ),
    ]);
    assert_eq!(
        first_value(&sandbox, "task run site::p -t web1 n=2"),
        json!({"twice": 4})
    );
    let failed = first_value(&sandbox, "task run site::p -t web1");
    assert_eq!(failed["_error"]["details"]["class"], "KeyError");
}

#[test]
fn a_projects_own_copy_wins_and_a_changed_cache_is_not_used() {
    let sandbox = project(&[("modules/package/tasks/init.sh", "#!/bin/sh\nprintf own")]);
    assert_eq!(
        first_value(&sandbox, "task run package -t web1")["_output"],
        "own"
    );
    run(&sandbox, "task show terraform::apply").says(1, &["bolt module add puppetlabs-terraform"]);

    let folder = || {
        data(&sandbox, "plan show canary")["module_dir"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    if let Some(cached) = folder().strip_prefix("ROOT/") {
        sandbox.write(&format!("{cached}/plans/init.pp"), "plan canary { }");
    }
    assert!(!folder().starts_with("ROOT/"));
    assert_eq!(
        data(&sandbox, "plan run canary -t web1 command=true")[0]["status"],
        "success"
    );
}

#[test]
fn code_that_needs_stdlib_is_told_how_to_get_it() {
    let sandbox = project(&[]);
    let cure = "bolt module add puppetlabs-stdlib";
    for rest in [
        "{ pick(1) }",
        "{ [1].stdlib::to_json }",
        "(Stdlib::Port $port = 1) { }",
        "{ apply(web1) { include stdlib } }",
        "{ apply(web1) { file_line { a: } } }",
    ] {
        sandbox.write("plans/init.pp", &format!("plan site {rest}"));
        run(&sandbox, "plan run site").says(1, &[cure]);
    }
    sandbox.write("modules/stdlib/metadata.json", "{}");
    sandbox.write("plans/init.pp", "plan site { pick(1) }");
    let outcome = run(&sandbox, "plan run site");
    outcome.says(1, &["unknown function 'pick'"]);
    assert!(!outcome.stderr.contains(cure));
}

#[test]
fn a_systemd_that_does_not_run_is_not_asked() {
    // Where systemd runs, it is the right one to ask.
    let asked = if std::path::Path::new("/run/systemd/system").exists() {
        "stopped"
    } else {
        "running"
    };
    let sandbox = with_two_kinds_of_target();
    fake(&sandbox, "systemctl", "echo offline; exit 1");
    fake(&sandbox, "rc-service", "exit 0");
    let value = first_value(&sandbox, "task run service name=web action=status -t agent");
    assert_eq!(value["status"], asked);
}
