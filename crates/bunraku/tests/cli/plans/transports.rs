//! Containers, remote targets and awkward ones. A fake program starts each shell on this machine.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::{LAST_ARGUMENT, command, fake, first_value, project, result_of, run};

#[test]
fn containers_are_reached_through_their_engines() {
    let inventory = "config: {docker: {service-url: 'tcp://daemon.test'}, lxd: {remote: far},
  podman: {shell-command: bash -lc}}";
    let sandbox = project(&[("inventory.yaml", inventory)]);
    for (transport, program, start) in [
        ("docker", "docker", "docker exec --interactive box sh -c "),
        (
            "podman",
            "podman",
            "podman exec --interactive box bash -lc ",
        ),
        (
            "lxd",
            "lxc",
            "lxc exec far:box --mode non-interactive -- sh -c ",
        ),
    ] {
        fake(
            &sandbox,
            program,
            &format!("echo \"$DOCKER_HOST\" >ROOT/{program}\n{LAST_ARGUMENT}"),
        );
        sandbox.write("calls", "");
        let value = first_value(
            &sandbox,
            &format!("task run site::echo word=CANARY -t {transport}://box"),
        );
        assert_eq!(value["_output"], "CANARY|2");
        let calls = sandbox.read("calls");
        assert!(
            calls.starts_with(start) && !calls.contains("CANARY"),
            "{calls}"
        );
    }
    assert_eq!(sandbox.read("docker"), "tcp://daemon.test\n");

    // A container's own user needs no sudo.
    fake(&sandbox, "id", "echo boss");
    fake(&sandbox, "sudo", "exit 1");
    std::fs::create_dir(sandbox.path("home")).unwrap();
    let mut bolt = command(&sandbox, "command run pwd -t docker://box --run-as boss");
    sandbox
        .finish(bolt.env("HOME", sandbox.path("home")))
        .says(0, &["ROOT/home"]);
    run(&sandbox, "command run true -t docker://box --run-as ann").says(1, &["as ann"]);
    fake(&sandbox, "docker", "echo 'No such container' >&2; exit 1");
    run(&sandbox, "command run true -t docker://box")
        .says(1, &["connect to box: No such container"]);
}

#[test]
fn a_remote_task_runs_on_another_target() {
    let inventory = "targets: [{name: api, uri: 'https://u@api.test:8443', \
        config: {transport: remote, remote: {token: t, run-on: 'ssh://proxy'}}}]";
    let sandbox = project(&[
        ("inventory.yaml", inventory),
        ("tasks/call.json", r#"{"remote": true}"#),
        ("tasks/call.sh", "#!/bin/sh\ncat"),
    ]);
    fake(&sandbox, "ssh", LAST_ARGUMENT);
    let expected = json!({"name": "api", "uri": "https://u@api.test:8443", "protocol": "https",
        "host": "api.test", "port": 8443, "user": "u", "token": "t", "run-on": "ssh://proxy"});
    assert_eq!(
        first_value(&sandbox, "task run site::call -t api")["_target"],
        expected
    );
    assert!(sandbox.read("calls").contains("-- proxy"));
    run(&sandbox, "task run site::call -t localhost").says(1, &["no implementation"]);
    run(&sandbox, "task run site::echo word=a -t api").says(1, &["no implementation"]);
    run(&sandbox, "command run true -t api").says(1, &["runs only tasks"]);
}

#[test]
fn files_travel_both_ways_without_tar() {
    let long = format!("tree/{}/it's \"a\"\nname", "é".repeat(80));
    let sandbox = project(&[
        (&long, "one\0\r\n"),
        ("tree/.empty", ""),
        ("tree/run", "#!/bin/sh"),
    ]);
    sandbox.set_mode("tree/.empty", 0o600);
    std::fs::create_dir(sandbox.path("tree/void")).unwrap();
    std::fs::create_dir(sandbox.path("few")).unwrap();
    for name in [
        "sh", "mktemp", "mkdir", "cat", "wc", "tail", "head", "chmod", "mv", "rm", "ls",
    ] {
        let program = bunraku_system::which(name, "/usr/bin:/bin").unwrap();
        symlink(program, sandbox.path("few").join(name)).unwrap();
    }
    fake(&sandbox, "ssh", &format!("PATH=ROOT/few\n{LAST_ARGUMENT}"));
    let body = "upload_file('ROOT/tree', 'ROOT/there', 'ssh://far')
        download_file('ROOT/there', 'back', 'ssh://far')
        return [run_task('site::echo', 'ssh://far', word => w).first.message,
            download_file('ROOT/none', 'none', 'ssh://far', _catch_errors => true).ok]";
    assert_eq!(result_of(&sandbox, body), json!(["w|2", false]));
    let back = "downloads/back/ssh%3A%2F%2Ffar/there";
    sandbox
        .finish(sandbox.tool("diff").args(["-r", "tree", back]))
        .ok();
    let modes = [".empty", "run"].map(|name| sandbox.mode(format!("{back}/{name}")));
    assert_eq!(modes, [0o600, 0o755]);

    // An upload that is cut short arrives nowhere.
    fake(
        &sandbox,
        "ssh",
        "PATH=ROOT/few; for last; do :; done; head -c 3000 | sh -c \"$last\"",
    );
    run(&sandbox, "file upload tree ROOT/short -t ssh://far").says(1, &["cannot write"]);
    assert!(!sandbox.path("short").exists());
}

#[test]
fn a_terminal_is_made_for_tty_and_for_a_sudo_that_wants_one() {
    let sandbox = project(&[
        ("tasks/input.sh", "#!/bin/sh\ntest -t 1 && cat"),
        ("both", "#!/bin/sh\necho out; echo err >&2; exit 3"),
    ]);
    // Like sshd, it starts a session without a terminal.
    fake(
        &sandbox,
        "ssh",
        "for last; do :; done\nexec setsid -w sh -c \"$last\"",
    );
    let sudo = "(: </dev/tty) 2>/dev/null || { echo 'sudo: sorry, you must have a tty to run sudo' >&2; exit 1; }
        while [ \"$1\" != -- ]; do shift; done; shift; exec \"$@\"";
    fake(&sandbox, "sudo", sudo);
    let streams = |flags| {
        let value = first_value(&sandbox, &format!("script run both -t ssh://far {flags}"));
        json!([value["stdout"], value["stderr"], value["exit_code"]])
    };
    assert_eq!(streams("--run-as ann"), json!(["out\n", "err\n", 3]));
    assert_eq!(
        streams("--run-as ann --sudo-password unasked"),
        json!(["out\n", "err\n", 3])
    );
    assert_eq!(streams("--tty"), json!(["out\r\nerr\r\n", "", 3]));
    let value = first_value(
        &sandbox,
        "task run site::input -t ssh://far --tty --run-as ann a=b",
    );
    assert_eq!(value, json!({"a": "b", "_task": "site::input"}));
}

#[test]
fn an_older_ssh_gets_its_password() {
    let inventory =
        "config: {ssh: {password: CANARY, private-key: keys/a, mac-algorithms: [defaults, old]}}";
    let sandbox = project(&[("inventory.yaml", inventory)]);
    // Before 8.4, it asks the program only with a display, and in a session without a terminal.
    let ask = "read -r pid _ _ _ _ session _ </proc/$$/stat
        [ $pid = $session ] && [ -n \"$DISPLAY\" ] && [ \"$($SSH_ASKPASS)\" = CANARY ] || exit 255";
    fake(&sandbox, "ssh", &format!("{ask}\n{LAST_ARGUMENT}"));
    sandbox
        .finish(command(&sandbox, "command run true -t far").env_remove("DISPLAY"))
        .ok();
    let calls = sandbox.read("calls");
    assert!(
        calls.contains("-oMACs=+old") && calls.contains("-i ROOT/keys/a"),
        "{calls}"
    );
}

#[test]
fn a_binary_that_cannot_run_gives_way_to_an_installed_one() {
    let sandbox = project(&[
        ("inventory.yaml", "config: {ssh: {bunraku-binary: newer}}"),
        (
            "newer",
            "#!/bin/sh\necho \"version GLIBC_2.39 not found\" >&2; exit 1",
        ),
        (
            "plans/init.pp",
            "plan site { return apply_prep(far).first['from'] }",
        ),
    ]);
    fake(&sandbox, "ssh", LAST_ARGUMENT);
    fake(
        &sandbox,
        "bunraku",
        "echo '{\"from\": \"the installed one\"}'",
    );
    let parts = [
        "GLIBC_2.39",
        "glibc 2.28",
        "ROOT/bin/bunraku is used",
        "the installed one",
    ];
    run(&sandbox, "plan run site").says(0, &parts);
}

/// The target's `libm` has none of the versions that the binary needs.
#[test]
#[cfg(target_env = "gnu")]
fn a_target_with_an_older_glibc_is_sent_ours_and_its_programs_keep_theirs() {
    let sandbox = project(&[
        ("inventory.yaml", "targets: [far]"),
        ("old/versions", "GLIBC_2.0 { global: *; };"),
        ("old/m.c", "int nothing;"),
    ]);
    let flags = "-shared -o old/libm.so.6 -Wl,--version-script=old/versions old/m.c";
    let mut compiler = sandbox.tool("cc");
    sandbox.finish(compiler.args(flags.split(' '))).ok();
    let ssh = format!("export LD_LIBRARY_PATH=ROOT/old\n{LAST_ARGUMENT}");
    fake(&sandbox, "ssh", &ssh);
    let plan = "plan site { apply(far) { exec { 'env | grep ^LD_ >ROOT/seen': provider => shell, path => '/usr/bin:/bin' } } }";
    sandbox.write("plans/init.pp", plan);
    let mut bolt = super::command(&sandbox, "plan run site");
    bolt.env("XDG_CACHE_HOME", sandbox.path("cache"));
    sandbox.finish(&mut bolt).ok();
    let expected = format!("LD_LIBRARY_PATH={}\n", sandbox.path("old").display());
    assert_eq!(
        std::fs::read_to_string(sandbox.path("seen")).unwrap(),
        expected
    );
    let cache = sandbox.path("cache/bunraku/*/glibc-*/libm.so.6");
    assert_eq!(
        bunraku_system::glob(&cache.to_string_lossy())
            .unwrap()
            .len(),
        1
    );
}
