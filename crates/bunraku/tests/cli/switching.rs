//! Standing in for Puppet's programs, and `doctor` beside a fake Puppet.

use crate::sandbox::{Sandbox, words};

/// Each line ends in a switch that stops the command once its arguments are read.
#[test]
fn every_command_and_option_of_puppet_is_taken_or_refused_by_name() {
    let sandbox = Sandbox::new(&[]);
    let mut faults = Vec::new();
    let lines = include_str!("puppets_commands.txt").lines();
    for (command, options) in lines
        .filter(|line| !line.starts_with('#'))
        .map(|line| line.split_once(':').unwrap())
    {
        let mut options = words(options);
        if options.is_empty() {
            options.push("");
        }
        for option in options {
            let stop = match words(command)[..] {
                ["facter"] => "--version",
                _ if option == "--version" || option == "-V" || command == "puppet help" => "",
                _ => "--configprint name --confdir etc",
            };
            let line = format!("{command} {} {stop}", option.replace('+', " "));
            let line = words(&line);
            let outcome = sandbox.finish(&mut sandbox.program(line[0], &line[1..]));
            let is_refused = outcome.status == 1 && outcome.stderr.contains("is not supported");
            if outcome.status != 0 && !is_refused {
                faults.push(format!("{}: {}", line.join(" "), outcome.stderr));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn genconfig_gives_a_file_with_the_same_settings() {
    let sandbox = Sandbox::new(&[("etc/puppet.conf", "[agent]\nruninterval = 5m")]);
    sandbox.write(
        "etc/puppet.conf",
        &sandbox.run_line("agent --genconfig").ok(),
    );
    assert_eq!(
        sandbox
            .run_line("config print runinterval --section agent")
            .ok(),
        "300\n"
    );
    sandbox
        .run_line("agent --genmanifest")
        .says(1, &["not supported"]);
}

#[test]
fn a_servers_commands_find_the_folders_of_puppet_server() {
    let sandbox = Sandbox::new(&[
        (
            "etc/puppetserver/conf.d/puppetserver.conf",
            "jruby-puppet { server-var-dir: ROOT/old }",
        ),
        (
            "old/server_data/facts/web.json",
            r#"{"name": "web", "values": {"rack": "r1"}}"#,
        ),
        ("environments/production/hiera.yaml", "version: 5"),
        (
            "environments/production/data/common.yaml",
            "place: '%{facts.rack}'",
        ),
    ]);
    let run = |line: &str| {
        let line = format!("{line} --confdir etc --codedir .");
        sandbox
            .finish(&mut sandbox.program("puppet", &words(&line)))
            .ok()
    };
    assert_eq!(run("lookup place --node web --render-as s"), "r1\n");
    assert_eq!(run("config print vardir --section server"), "ROOT/old\n");
}

/// It knows `theirs`, and has what Bunraku has of all other facts.
const FAKE_PUPPET: &str = r#"#!/bin/sh
case $1 in
  config) echo '{"include_legacy_facts": false, "environment": "production"}' ;;
  facts) shift 2; FACTER_rack=$(cat ROOT/theirs) exec ROOT/bunraku facts show "$@" ;;
esac
"#;

#[test]
fn doctor_names_what_differs_with_its_cure() {
    let sandbox = Sandbox::new(&[
        ("real/puppet", FAKE_PUPPET),
        ("theirs", "r1"),
        ("var/facts.d/rack.txt", "rack=r1"),
        ("etc/puppet.conf", "autoflush = false"),
    ]);
    let doctor = || sandbox.run_line("doctor --puppet ROOT/real/puppet --cadir ca --format json");
    doctor().says(0, &["\"safe\": true", "autoflush", "no cached catalog"]);
    sandbox.write("theirs", "r2");
    sandbox.write("etc/puppet.conf", "environment = test\nrich_data = false");
    let causes = [
        r#"rack is \"r2\" for Puppet and \"r1\" for Bunraku"#,
        "bunraku config set environment production --section agent",
        "rich_data has no effect",
    ];
    doctor().says(1, &causes);
}

#[test]
fn facts_and_their_programs_have_puppets_search_path() {
    let sandbox = Sandbox::new(&[("var/facts.d/seen.sh", "#!/bin/sh\necho seen=$PATH")]);
    for (flags, wanted) in [
        (&[][..], "/usr/bin:/bin:/usr/sbin:/sbin"),
        (&["--path", "/sbin:/usr/bin"], "/sbin:/usr/bin:/usr/sbin"),
    ] {
        let mut command = sandbox.command(&["apply", "-e", "notice([$facts[path], $facts[seen]])"]);
        let outcome = sandbox.finish(command.args(flags).env("PATH", "/usr/bin:/bin"));
        outcome.says(0, &[&format!("[{wanted}, {wanted}]")]);
    }
}
