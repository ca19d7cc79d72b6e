//! Plans and tasks, on this machine and through a fake `ssh`.

mod bundled;
mod commands;
mod containers;
mod noop;
mod plugins;
mod policies;
mod ruby;
mod settings;
mod transports;

use std::process::Command;

use serde_json::Value;

use crate::mock_server::MockServer;
use crate::sandbox::{Outcome, Sandbox, words};

const PROJECT: [(&str, &str); 6] = [
    ("bolt-project.yaml", "name: site"),
    (
        "inventory.yaml",
        "config: {transport: local}\nvars: {tier: all}\ngroups:\n\
         - {name: web, vars: {tier: web}, targets: [{uri: web1}, {name: web2, alias: second}]}",
    ),
    (
        "tasks/echo.json",
        r#"{"parameters": {"word": {"type": "String", "sensitive": true},
            "n": {"type": "Integer", "default": 2}}}"#,
    ),
    (
        "tasks/echo.sh",
        "#!/bin/sh\nprintf '%s|%s' \"$PT_word\" \"$PT_n\"",
    ),
    ("tasks/dos.sh", "#!/bin/sh\r\necho hi\r\n"),
    (
        "plans/steps.yaml",
        "parameters: {word: {type: String}}\nsteps:\n\
         - {name: a, command: \"echo ${word}\", targets: localhost}\n\
         return: [\"${a.first['stdout']}\", '$word']",
    ),
];

fn bolt(sandbox: &Sandbox, arguments: &[&str]) -> Outcome {
    sandbox.finish(&mut sandbox.program("bolt", &[arguments, &["--format", "json"]].concat()))
}

fn plan(body: &str) -> Outcome {
    let sandbox = Sandbox::new(&PROJECT);
    sandbox.write("plans/init.pp", &format!("plan site {{\n{body}\n}}"));
    bolt(&sandbox, &["plan", "run", "site"])
}

/// [`PROJECT`] with more files, or other ones.
fn project(files: &[(&str, &str)]) -> Sandbox {
    Sandbox::new(&[&PROJECT[..], files].concat())
}

/// `bolt` with the sandbox's `bin` first on its `PATH`, for arguments without spaces.
fn command(sandbox: &Sandbox, line: &str) -> Command {
    let mut command = sandbox.program("bolt", &words(line));
    let path = std::env::var("PATH").unwrap();
    command.env("PATH", format!("{}:{path}", sandbox.path("bin").display()));
    command
}

fn run(sandbox: &Sandbox, line: &str) -> Outcome {
    sandbox.finish(&mut command(sandbox, line))
}

/// What a command prints with `--format json`, whether or not it fails.
#[track_caller]
fn data(sandbox: &Sandbox, line: &str) -> Value {
    let outcome = run(sandbox, &format!("{line} --format json"));
    let parsed = serde_json::from_str(&outcome.stdout);
    assert!(parsed.is_ok(), "{outcome:#?}");
    parsed.unwrap()
}

/// The value of the first target's result.
#[track_caller]
fn first_value(sandbox: &Sandbox, line: &str) -> Value {
    data(sandbox, line)["items"][0]["value"].take()
}

/// The result of a plan with this body, or its error.
#[track_caller]
fn result_of(sandbox: &Sandbox, body: &str) -> Value {
    sandbox.write("plans/init.pp", &format!("plan site {{\n{body}\n}}"));
    data(sandbox, "plan run site")
}

/// A program that notes its name and arguments in `calls`, and then runs `code`.
fn fake(sandbox: &Sandbox, name: &str, code: &str) {
    let text = format!("#!/bin/sh\necho {name} \"$@\" >>ROOT/calls\n{code}\n");
    sandbox.write(&format!("bin/{name}"), &text);
}

/// Stands in for ssh: it runs the target's shell on this machine.
const LAST_ARGUMENT: &str = "for last; do :; done\nexec sh -c \"$last\"";

#[test]
fn plans_give_their_results() {
    let table = [
        (
            "return get_targets('w*1,second').map |$t| { [$t.name, $t.vars['tier']] }",
            r#"[["web1","web"],["web2","web"]]"#,
        ),
        (
            "$r = run_command('true', 'web,localhost') return [$r[1, 2], $r[0, -2], $r[2, 0]].map |$part| { $part.length }",
            "[2,2,0]",
        ),
        (
            "$old = get_target(a) $new = Target.new(name => a, vars => {x => 1}, target_alias => b) \
             return [$old == $new, $old.vars, get_target(b).name]",
            r#"[true,{"tier":"all","x":1},"a"]"#,
        ),
        (
            "return run_task('site::echo', web1, \
             word => Sensitive(\"a'b\\n\\$(c)\")).first.message",
            r#""a'b\n$(c)|2""#,
        ),
        (
            "return run_command('exit 3', web, _catch_errors => true).map |$r| { $r['exit_code'] }",
            "[3,3]",
        ),
        (
            "$e = catch_errors() || { fail_plan('no', 'site/no') } return [$e.kind, $e.message]",
            r#"["site/no","no"]"#,
        ),
        (
            "$k = 2 return parallelize([1, 2]) |$n| { run_command(\"echo ${$n * $k}\", \
             localhost).first['stdout'] }",
            r#"["2\n","4\n"]"#,
        ),
        (
            "$v = 'x' apply(web1) { file { 'ROOT/out': content => \"${v} ${tier}\" } } \
             return file::read('ROOT/out')",
            r#""x web""#,
        ),
        (
            "write_file('t', 'ROOT/a b', web1) \
             return file::read(download_file('ROOT/a b', 'd', web1).first['path'])",
            r#""t""#,
        ),
        (
            "return run_task_with('site::echo', web, _catch_errors => true) |$t| { \
             Hash(word => {web1 => 1, web2 => w}[$t.name]) }.map |$r| { $r.message }",
            r#"[null,"w|2"]"#,
        ),
        (
            "$f = apply_prep(web1).first.value return $f['clientcert'] == $f['networking']['fqdn']",
            "true",
        ),
        (
            "return run_plan('site::steps', word => pear)",
            r#"["pear\n","$word"]"#,
        ),
        (
            "return Result.new(get_target(web1), {'_error' => undef}).status",
            r#""success""#,
        ),
    ];
    for (body, expected) in table {
        assert_eq!(plan(body).ok().trim_end(), expected, "{body}");
    }
}

#[test]
fn a_block_of_a_yaml_plan_is_code_unless_it_is_folded() {
    let plan = "parameters: {path: {default: \"$HOME\"}}\nsteps:\n- name: code\n  eval: |-\n    $a = 2\n    $a * 3 # six\n\
        - name: text\n  eval: >\n    $a ${b}\nreturn: [$code, $text, $path]";
    let sandbox = project(&[("plans/init.yaml", plan)]);
    assert_eq!(
        run(&sandbox, "plan run site --format json").ok(),
        "[6,\"$a ${b}\\n\",\"$HOME\"]\n"
    );
}

#[test]
fn a_future_that_outlasts_its_plan_still_waits_for_its_own() {
    let sandbox = project(&[]);
    let body = "background() || {
        background() || { file::write('ROOT/started', '') 7 }
        ctrl::sleep(0.5)
        file::write('ROOT/waited', String(wait()))
    }
    ctrl::do_until(interval => 0.01) || { file::exists('ROOT/started') }";
    result_of(&sandbox, body);
    assert_eq!(sandbox.read("waited"), "[7]");
}

#[test]
fn failures_have_a_kind() {
    plan("run_command('false', web)").says(1, &["bolt/run-failure", "web1, web2"]);
    plan("catch_errors() || { fail('a mistake') }").says(1, &["bolt/pal-error", "a mistake"]);
    plan("apply(web1) { exec { '/bin/false': } }")
        .says(1, &["bolt/apply-failure", "bolt/resource-failure"]);
    plan("download_file('/x', '../up', web1)").says(1, &["relative path"]);
    plan("run_command('true', 'winrm://host')").says(1, &["bolt/unknown-transport"]);
}

#[test]
fn tasks_check_their_parameters_and_their_line_ends() {
    let sandbox = Sandbox::new(&PROJECT);
    bolt(&sandbox, &words("task run site::echo -t web1 word=007 n=3")).says(0, &["007|3"]);
    let with_option = words("task run site::echo -t web1 word=a n=3 _noop=true");
    bolt(&sandbox, &with_option).says(1, &["'_noop' is not supported", "--noop"]);
    bolt(
        &sandbox,
        &words("task run site::echo -t web1 word=a n=many"),
    )
    .says(1, &["_error", "Integer"]);
    bolt(&sandbox, &["task", "run", "site::dos", "-t", "web1"]).says(1, &["CRLF"]);
}

#[test]
fn output_that_is_not_text_fails_no_command() {
    bolt(
        &Sandbox::new(&PROJECT),
        &["command", "run", r"printf 'a\377b'", "-t", "web1"],
    )
    .says(0, &["success", "\"a"]);
}

#[test]
fn ssh_checks_host_keys_and_gets_no_secret_as_an_argument() {
    let sandbox = Sandbox::new(&PROJECT);
    sandbox.write(
        "ssh",
        "#!/bin/sh\necho \"$@\" >>ROOT/arguments\nfor last; do :; done\nexec sh -c \"$last\"",
    );
    sandbox.write("inventory.yaml", "config: {ssh: {ssh-command: ROOT/ssh}}");
    let task = words("task run site::echo -t ada:CANARY@far:2200 word=CANARY");
    bolt(&sandbox, &task).says(0, &["CANARY|2", "\"ada@far:2200\""]);
    let arguments = sandbox.read("arguments");
    assert!(
        arguments.contains("-oPort=2200 -oStrictHostKeyChecking=yes"),
        "{arguments}"
    );
    assert!(!arguments.contains("CANARY"), "{arguments}");
}

#[test]
fn puppetdb_is_asked_over_tls_and_the_next_server_takes_over() {
    let server = MockServer::start();
    let stranger = MockServer::start();
    let sandbox = Sandbox::new(&[
        ("ca.pem", &server.authority.pem),
        ("token", "secret\r\n"),
        (
            "plans/init.pp",
            "plan site { return puppetdb_query('nodes[certname] { certname ~ \"web\" }') }",
        ),
    ]);
    let urls = format!(
        "['https://localhost:{}', 'https://localhost:{}/']",
        stranger.port, server.port
    );
    let project =
        format!("name: site\npuppetdb: {{server_urls: {urls}, cacert: ca.pem, token: token}}");
    sandbox.write("bolt-project.yaml", &project);
    let run = || bolt(&sandbox, &["plan", "run", "site"]);

    server.answer("POST /pdb/query/v4", "200 OK", r#"[{"certname": "web1"}]"#);
    assert_eq!(run().ok().trim_end(), r#"[{"certname":"web1"}]"#);
    let seen = server.last("/pdb/").unwrap();
    assert_eq!(
        seen.body,
        r#"{"query":"nodes[certname] { certname ~ \"web\" }"}"#
    );
    assert!(
        seen.head.contains("x-authentication: secret\r\n"),
        "{}",
        seen.head
    );
    assert!(
        stranger.last("/pdb/").is_none(),
        "a server of another CA got the token"
    );

    server.answer("POST /pdb/query/v4", "400 Bad Request", "no such field");
    run().says(1, &["bolt/puppetdb-error", "no such field"]);
    sandbox.write("bolt-project.yaml", "name: site\npuppetdb: {server_url: x}");
    run().says(1, &["bolt/puppetdb-error", "'server_url' is not supported"]);
}
