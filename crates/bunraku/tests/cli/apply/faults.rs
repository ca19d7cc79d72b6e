//! Crashes, full disks, planted links, and faults that people have reported against Puppet.

use std::os::unix::fs::symlink;

use super::machine;
use crate::sandbox::{Outcome, Sandbox};

impl Sandbox {
    /// Applies `site.pp` through `wrapper`, which gets the command as its further arguments.
    fn apply_under(&self, wrapper: &[&str]) -> Outcome {
        let inner = self.command(&["apply", "--detailed-exitcodes", "site.pp"]);
        let mut command = self.tool(wrapper[0]);
        command
            .args(&wrapper[1..])
            .arg(inner.get_program())
            .args(inner.get_args());
        for (name, value) in inner.get_envs() {
            command.env(name, value.unwrap());
        }
        self.finish(&mut command)
    }
}

#[test]
fn a_full_disk_keeps_the_old_file() {
    let table = [
        "file { 'ROOT/out/f': content => $big }",
        "host { h: ip => '192.0.2.1', comment => $big, target => 'ROOT/out/f' }",
        "sshkey { k: type => rsa, key => $big, target => 'ROOT/out/f' }",
    ];
    for code in table {
        let machine = machine(&[
            ("out/f", "# old"),
            ("site.pp", &format!("$big = sprintf('%099999d', 0) {code}")),
        ]);
        // Past this size, a write fails as it does on a full disk.
        let outcome =
            machine.apply_under(&["sh", "-c", "trap '' XFSZ; ulimit -f 64; exec \"$0\" \"$@\""]);
        assert!(outcome.status & 4 != 0, "{code}: {}", outcome.status);
        assert!(
            outcome.stderr.contains("too large"),
            "{code}: {}",
            outcome.status
        );
        assert_eq!(machine.tree(), "f", "{code}");
        assert_eq!(machine.read("out/f"), "# old", "{code}");
    }
}

#[test]
fn a_killed_run_leaves_the_old_file_and_the_next_run_tidies_up() {
    let crash = "file { 'ROOT/out/f': content => new, validate_cmd => 'ROOT/bin/crash %' }";
    let machine = machine(&[
        ("out/f", "old"),
        ("bin/crash", "#!/bin/sh\nkill -9 $PPID\n"),
        ("site.pp", crash),
    ]);
    let killed = machine.command(&["apply", "site.pp"]).output().unwrap();
    assert_eq!(killed.status.code(), None);
    assert_eq!(machine.read("out/f"), "old");
    assert!(machine.tree().contains(".bunraku-"));
    machine.converge("file { 'ROOT/out/f': content => new }");
    assert_eq!(machine.tree(), "f");
}

#[test]
fn a_planted_link_is_not_written_through() {
    let machine = machine(&[("precious/file", "secret"), ("out/tree/own", "")]);
    machine.set_mode("precious/file", 0o600);
    for (target, link) in [
        ("precious/file", "out/conf"),
        ("precious", "out/tree/link"),
        ("precious/file", "out/tree/file"),
    ] {
        symlink(machine.path(target), machine.path(link)).unwrap();
    }
    machine.converge(
        "file { 'ROOT/out/conf': ensure => file, content => managed, mode => '0644';
                'ROOT/out/tree': ensure => directory, recurse => true, mode => '0644' }",
    );
    machine.converge("file { 'ROOT/out/tree': ensure => absent, force => true }");
    let mode = machine.mode("precious/file");
    assert_eq!(machine.read("precious/file"), "secret");
    assert_eq!(mode, 0o600);
    assert_eq!(machine.tree(), "conf");
}

#[test]
#[ignore = "needs the right to make a mount namespace"]
fn deleting_never_crosses_a_mount_point() {
    let table = [
        "ensure => link, target => elsewhere",
        "ensure => absent",
        "ensure => file",
    ];
    for attributes in table {
        let code = format!("file {{ 'ROOT/out/app': force => true, {attributes} }}");
        let machine = machine(&[
            ("out/app/share/.keep", ""),
            ("store/data", "precious"),
            ("site.pp", &code),
        ]);
        let script = "mount --bind store out/app/share && exec \"$0\" \"$@\"";
        machine
            .apply_under(&["unshare", "--map-root-user", "--mount", "sh", "-c", script])
            .says(4, &["mount point"]);
        assert_eq!(machine.read("store/data"), "precious");
    }
}

#[test]
fn no_name_becomes_an_option() {
    let machine = machine(&[]);
    let table = [
        "user { '-R': }",
        "group { '-R': }",
        "selboolean { '-P': value => on }",
        "selmodule { '-r': }",
        "mount { '-a': ensure => mounted }",
    ];
    for code in table {
        machine.apply_with(&["--noop"], code).says(1, &["site.pp"]);
    }
}

#[test]
fn content_is_written_as_it_is_even_through_a_json_catalog() {
    let code = "file { 'ROOT/out/blob': content => file('ROOT/blob'); \
        'ROOT/out/sum': content => '{md5}0123456789abcdef0123456789abcdef' }";
    let machine = machine(&[
        ("environments/production/manifests/a.pp", code),
        ("facts.json", "{}"),
    ]);
    let blob = b"\xff\xfek\x80\xc3(\n";
    std::fs::write(machine.path("blob"), blob).unwrap();
    let catalog = machine.run_line("catalog compile n --facts facts.json --render-as json");
    machine.write("catalog.json", &catalog.ok());
    machine.run_line("apply --catalog catalog.json").ok();
    assert_eq!(std::fs::read(machine.path("out/blob")).unwrap(), blob);
    assert_eq!(
        machine.read("out/sum"),
        "{md5}0123456789abcdef0123456789abcdef"
    );
}

#[test]
fn a_node_pattern_may_have_a_group_that_does_not_capture() {
    let machine = machine(&[]);
    let code = r"node /^n(?:1|2)\./ { exec { 'mark pattern': } }
        node default { exec { 'mark default': } }";
    machine
        .apply_with(&["--certname", "n1.example.test"], code)
        .says(2, &[]);
    assert_eq!(machine.marks(), "pattern");
}

#[test]
fn an_awkward_yaml_value_is_located_and_spoils_no_other_key() {
    let data = "port: 80\nuntil: 2031-02-03\nc::peer: ::1\n";
    let machine = machine(&[
        (
            "etc/hiera.yaml",
            "version: 5\nhierarchy: [{name: a, path: a}]",
        ),
        ("etc/data/a", data),
    ]);
    machine.apply("notice([lookup(port)])").says(0, &["[80]"]);
    machine.apply("lookup('until')").says(1, &["data/a:2"]);
    machine
        .apply("class c(String $peer) { } include c")
        .says(1, &["data/a:3"]);
}

/// The path and the code of a function in the module `m`.
fn function(name: &str, body: &str) -> (String, String) {
    let code = format!(
        "Puppet::Functions.create_function(:'m::{name}') do\ndef {name}(*words) = ({body})\nend"
    );
    (format!("modules/m/lib/puppet/functions/m/{name}.rb"), code)
}

#[test]
fn a_plugin_that_dies_is_named_and_one_that_prints_does_no_harm() {
    let machine = machine(&[]);
    for (path, code) in [
        function("die", "Process.kill('KILL', Process.pid)"),
        function("chat", "STDOUT.puts '{'; system('echo }'); 'whole'"),
    ] {
        machine.write(&path, &code);
    }
    machine.apply("m::die()").says(1, &["m::die"]);
    machine.apply("notice([m::chat()])").says(0, &["[whole]"]);
}

#[test]
fn results_do_not_depend_on_the_locale() {
    let (path, code) = function("size", "words[0].length + File.read('ROOT/word').length");
    let machine = machine(&[
        (&path, &code),
        ("word", "é"),
        (
            "site.pp",
            "notice([m::size('né'), inline_template('é<%= 1 %>').length])",
        ),
    ]);
    for locale in ["LC_ALL=C", "LC_ALL=C.UTF-8"] {
        machine.apply_under(&["env", locale]).says(0, &["[3, 2]"]);
    }
}

#[test]
fn no_code_loads_from_the_current_folder_or_one_that_everyone_may_write() {
    let (path, code) = function(
        "need",
        "begin; require words[0]; rescue LoadError; :missing; end.to_s",
    );
    let machine = machine(&[(&path, &code)]);
    let planted = [
        "planted.rb",
        "json.rb",
        "puppet.rb",
        "facter/a.rb",
        "lib/facter/a.rb",
        "lib/puppet/type/file.rb",
        "puppet/functions/a.rb",
    ];
    for name in planted {
        machine.write(name, "File.write('ROOT/ran', '')");
    }
    machine
        .apply("m::need(json) notice([m::need(planted)])")
        .says(0, &["[missing]"]);
    assert!(!machine.path("ran").exists());
    machine.set_mode("modules/m/lib/puppet/functions/m", 0o777);
    machine.apply("m::need(json)").says(1, &["refusing to run"]);
}
