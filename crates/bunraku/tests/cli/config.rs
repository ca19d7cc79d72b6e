//! Settings: flags, `puppet.conf` and `config`.

use crate::sandbox::Sandbox;

const CONF: &str = "\u{feff}# mine\r\n[main]\r\nserver = 'main.test'\r\nnoop = true\r\n\
    statedir = $confdir/../é {mode = 0750}\r\n\
                    \r\n[agent]\r\n  server = agent.test\r\n";

#[test]
fn the_name_of_the_link_chooses_the_version() {
    let sandbox = Sandbox::new(&[]);
    let mut puppet = sandbox.program("puppet", &["--version"]);
    assert_eq!(sandbox.finish(&mut puppet).ok(), "8.10.0\n");
    sandbox.run(&["--version"]).says(0, &["bunraku ", "8.10.0"]);
    sandbox
        .run(&["config", "--help"])
        .says(0, &["--runinterval"]);
}

#[test]
fn the_environment_has_the_last_word_on_its_settings() {
    let conf = "modulepath = site:$basemodulepath\nconfig_version = v.sh";
    let sandbox = Sandbox::new(&[("environments/production/environment.conf", conf)]);
    let names = "config_version manifest maxwaitforcert modulepath server_list";
    assert_eq!(
        sandbox.run_line(&format!("config print {names}")).ok(),
        "config_version = ROOT/environments/production/v.sh
manifest = ROOT/environments/production/manifests
maxwaitforcert = unlimited
modulepath = ROOT/environments/production/site:ROOT/modules
server_list = \n"
    );
}

#[test]
fn a_flag_beats_a_section_and_a_section_beats_main() {
    let sandbox = Sandbox::new(&[("etc/puppet.conf", CONF)]);
    let table = [
        ("config print server", "main.test\n"),
        ("config print ca_server --section agent", "agent.test\n"),
        (
            "--server=flag config print server --section agent",
            "flag\n",
        ),
        ("config print statefile", "ROOT/é/state.yaml\n"),
        ("config --no-noop print noop", "false\n"),
        ("config print noop --no-noop --noop", "true\n"),
        (
            "config print splaylimit ca_port --runinterval 2h --masterport 1",
            "ca_port = 1\nsplaylimit = 7200\n",
        ),
        (
            "config print show_diff environment -E qa --show-diff --render_as json",
            "{\"environment\":\"qa\",\"show_diff\":true}\n",
        ),
    ];
    for (line, expected) in table {
        assert_eq!(sandbox.run_line(line).ok(), expected, "{line}");
    }
}

#[test]
fn edits_keep_the_other_lines() {
    let sandbox = Sandbox::new(&[("etc/puppet.conf", CONF)]);
    let table = [
        "set server b --section agent",
        "delete noop",
        "set splay true",
        "set reports store --section server",
    ];
    for line in table {
        sandbox.run_line(&format!("config {line}")).ok();
    }
    let expected = "# mine\r\n[main]\r\nserver = 'main.test'\r\n\
        statedir = $confdir/../é {mode = 0750}\r\nsplay = true\r\n\
                    \r\n[agent]\r\n  server = b\r\n[server]\r\nreports = store\r\n";
    assert_eq!(sandbox.read("etc/puppet.conf"), expected);
}

#[test]
fn faults_are_named_and_can_be_mended() {
    let table = [
        (
            "\nruninterval = soon",
            &["puppet.conf:2", "runinterval", "30s"][..],
        ),
        (
            "server = $srver",
            &["puppet.conf:1", "did you mean 'server'"],
        ),
        ("server = $ca_server", &["limit"]),
        ("[staging]", &["staging", "puppet.conf:1"]),
        ("what is this", &["puppet.conf:1"]),
    ];
    for (conf, parts) in table {
        Sandbox::new(&[("etc/puppet.conf", conf)])
            .run_line("config print server")
            .says(1, parts);
    }
    let sandbox = Sandbox::new(&[("etc/puppet.conf", "noop = maybe")]);
    sandbox
        .run_line("config set noop perhaps")
        .says(1, &["true or false"]);
    sandbox.run_line("config set noop true").ok();
    sandbox
        .run_line("config print noop --enviroment x")
        .says(1, &["--environment"]);
}

#[test]
fn a_setting_without_effect_brings_a_warning_in_every_destination() {
    let sandbox = Sandbox::new(&[(
        "etc/puppet.conf",
        "ldapserver = x\nldapport = 389\nsever = y",
    )]);
    let outcome =
        sandbox.run_line("config print noop -l console -l ROOT/a.log --logdest ROOT/a.jsonl");
    outcome.says(0, &["'ldapserver' has no effect", "did you mean 'server'"]);
    assert!(!outcome.stderr.contains("ldapport"));
    let log = sandbox.read("a.log");
    assert!(log.contains("Puppet (warning): the setting 'ldapserver'"));
    let lines = sandbox.read("a.jsonl");
    assert!(lines.starts_with(r#"{"level":"warning","message":"#));
}
