//! Bolt's classes, as functions in Ruby use them.

use serde_json::{Value, json};

use super::{project, result_of};

/// The result of a plan in which `site::f` is a function with the argument `given` and this code.
fn with_function(code: &str, body: &str) -> Value {
    let function = format!(
        "Puppet::Functions.create_function(:'site::f') do\ndef f(given = nil)\n\
         inventory = Puppet.lookup(:bolt_inventory)\n\
         executor = Puppet.lookup(:bolt_executor) {{ nil }}\n{code}\nend\nend"
    );
    result_of(
        &project(&[("lib/puppet/functions/site/f.rb", &function)]),
        body,
    )
}

#[test]
fn ruby_reads_and_makes_targets_and_results() {
    for (code, body, expected) in [
        (
            "require 'bolt'; require 'bolt/error'; [Bolt::VERSION, Puppet[:tasks]]",
            "return site::f()",
            json!([bunraku_plan::BOLT_VERSION, true]),
        ),
        (
            "[given.is_a?(Bolt::Target), given.vars, given.detail['groups'], \
             given == inventory.get_target('second'), given]",
            "$t = get_target(web2) $r = site::f($t) return $r[0, 4] << ($r[4] == $t)",
            json!([true, {"tier": "web"}, ["web", "all"], true, true]),
        ),
        (
            "inventory.set_var(given, 'a' => 1); Bolt::Target.from_hash({ 'name' => 'new' }, inventory)",
            "$new = site::f(get_target(web1)) return [get_target(web1).vars['a'], $new in get_targets(all)]",
            json!([1, true]),
        ),
        (
            "[given.ok, given.names, given.find('web2').error.kind, given.first['exit_code'], \
             JSON.parse(given.to_json)[0]['status'], given.error_set.count]",
            "return site::f(run_command('exit 4', web, _catch_errors => true))",
            json!([false, ["web1", "web2"], "puppetlabs.tasks/command-error", 4, "failure", 2]),
        ),
        (
            "skipped = Bolt::Result.new(given.first.target, error: { 'msg' => 'm', 'kind' => 'k' })
             Bolt::ResultSet.new(given.results + [skipped])",
            "return site::f(run_command('true', web1)).map |$r| { [$r.action, $r.ok] }",
            json!([["command", true], ["action", false]]),
        ),
        (
            "signature = Puppet::Pal::ScriptCompiler.new(closure_scope.compiler).task_signature('site::echo')
             task = Bolt::Task.from_task_signature(signature)
             targets = inventory.get_targets('web1')
             [executor.run_task(targets, task, { 'word' => 'w' }).first.message,
              executor.run_command(targets, 'exit $N', env_vars: { 'N' => '5' }).first['exit_code']]",
            "return site::f()",
            json!(["w|2", 5]),
        ),
        (
            "[Puppet[:tasks], executor.nil?, given.name].inspect",
            "$t = get_target(web1) \
             return apply($t) { notify { site::f($t): } }.first.catalog['resources'][-1]['title']",
            json!("[false, true, \"web1\"]"),
        ),
    ] {
        assert_eq!(with_function(code, body), expected, "{code}");
    }
}

#[test]
fn failures_keep_their_kind_in_both_directions() {
    let caught = "$e = catch_errors() || { site::f() }";
    for (code, result, expected) in [
        (
            "raise Bolt::Error.new('no', 'site/no', 'a' => 1)",
            "[$e.kind, $e.msg, $e.details['a']]",
            json!(["site/no", "no", 1]),
        ),
        (
            "call_function('run_command', 'false', 'web1')",
            "[$e.kind, $e.details['action'], $e.details['result_set'].names]",
            json!(["bolt/run-failure", "run_command", ["web1"]]),
        ),
        (
            "call_function('run_command', 'exit 2', 'web1')
             rescue Bolt::RunFailure => e
             e.result_set.first['exit_code']",
            "$e",
            json!(2),
        ),
    ] {
        assert_eq!(
            with_function(code, &format!("{caught} return {result}")),
            expected,
            "{code}"
        );
    }
    assert_eq!(
        with_function("raise 'a mistake'", caught)["kind"],
        "bolt/pal-error"
    );
}

#[test]
fn resources_are_read_and_noted() {
    let body = "$t = get_target(web1)
        $found = get_resources($t, [File['ROOT/inventory.yaml'], 'File[ROOT/none]']).first['resources']
        $t.set_resources($found)
        $t.set_resources({type => File, title => 'ROOT/none', state => {a => 1}, events => [{e => 1}]})
        $none = $t.resource(File, 'ROOT/none')
        site::f($none)
        return [$found.map |$r| { $r['parameters']['ensure'] }, $t.resources.keys, $none.state, $none.events]";
    let names = ["File[ROOT/inventory.yaml]", "File[ROOT/none]"];
    assert_eq!(
        with_function("given.set_state('b' => given['a'] + 1)", body),
        json!([["file", "absent"], names, {"a": 1, "b": 2}, [{"e": 1}]])
    );
}

#[test]
fn the_executor_downloads_into_any_folder_and_leaves_what_is_there() {
    let code = "FileUtils.mkdir_p('ROOT/to'); File.write('ROOT/to/kept', '')
        targets = inventory.get_targets('web1')
        good = executor.download_file(targets, 'ROOT/bolt-project.yaml', Pathname.new('to')).first
        bad = executor.download_file(targets, 'ROOT/none', 'ROOT/to')
        [good['path'], File.read(good['path']), good.action, bad.ok, File.exist?('ROOT/to/kept')]";
    assert_eq!(
        with_function(code, "return site::f()"),
        json!([
            "ROOT/to/web1/bolt-project.yaml",
            "name: site",
            "download",
            false,
            true
        ])
    );
}

#[test]
fn ruby_makes_results_as_an_action_would() {
    let code = r#"target = inventory.get_target('web1')
        task = Bolt::Result.for_task(target, '{"a": 1}', '', 2, 't', ['f', 9])
        command = Bolt::Result.for_command(target, { 'exit_code' => 0 }, 'command', 'c', [])
        container = Bolt::ContainerResult.new({ 'stdout' => 'o' }, object: 'i')
        [task['a'], task.error_hash['details'], command.ok, container, Puppet.features.bolt?,
         executor.in_parallel?, executor.run_in_thread { 4 }]"#;
    let details = json!({"file": "f", "line": 9, "exit_code": 2});
    let container = json!({"object": "i", "status": "success", "value": {"stdout": "o"}});
    assert_eq!(
        with_function(code, "return site::f()"),
        json!([1, details, true, container, true, false, 4])
    );
    let refusal = with_function("executor.run_as = 'x'", "site::f()")["msg"].to_string();
    assert!(refusal.contains("run_as= is not supported"), "{refusal}");
}
