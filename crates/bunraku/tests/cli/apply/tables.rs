//! The types whose resources are the entries of a file.

use super::machine;

#[test]
fn entries_change_and_their_neighbours_stay() {
    let table = [
        (
            "host { new: ip => '192.0.2.2', host_aliases => [a, b], target => $f; \
             old: ensure => absent, target => $f }",
            "# mine\n192.0.2.1 old\nodd\n",
            "# mine\nodd\n192.0.2.2\tnew\ta b\n",
        ),
        (
            "mount { '/no such/': ensure => defined, options => ro, target => $f }",
            "/dev/x /no\\040such ext4 rw\n/dev/y /y xfs rw 0 0 # why\n",
            "/dev/x\t/no\\040such\text4\tro\t0\t0\n/dev/y\t/y\txfs\trw\t0\t0\t#\twhy\n",
        ),
        (
            "mount { '/no/y': ensure => defined, options => 'gid=a\\040b', target => $f }",
            "/dev/y /no/y xfs rw 0 0 # why\n",
            "/dev/y\t/no/y\txfs\tgid=a\\040b\t0\t0\n",
        ),
        (
            "mount { '/no/y': ensure => defined, pass => 2, target => $f }",
            "/dev/y /no/y xfs\n",
            "/dev/y\t/no/y\txfs\tdefaults\t0\t2\n",
        ),
        (
            "host { h: ip => ['192.0.2.1', 'FE80::1'], comment => why, target => $f }",
            "FE80::1 h\n",
            "FE80::1\th\t# why\n",
        ),
        (
            "ssh_authorized_key { default: user => $facts[identity][user], target => $f; \
             left: ensure => absent; k: options => 'from=\"a\",permitopen=\"b\"' }",
            "ssh-rsa A left\r\nssh-rsa B k\n",
            "from=\"a\",permitopen=\"b\" ssh-rsa B k\n",
        ),
        (
            "sshkey { 'h@rsa': key => 'NEW', target => $f }",
            "@revoked h ssh-rsa R\nh,alias ssh-rsa OLD\n",
            "@revoked h ssh-rsa R\nh,alias ssh-rsa NEW\n",
        ),
        (
            "ssh_authorized_key { k: user => $facts[identity][user], type => rsa, key => 'B', \
             options => 'no-pty', target => $f }",
            "ssh-rsa A other\n",
            "ssh-rsa A other\nno-pty ssh-rsa B k\n",
        ),
    ];
    for (code, before, after) in table {
        let machine = machine(&[("out/table", before)]);
        machine.converge(&format!("$f = 'ROOT/out/table' {code}"));
        let lines = machine
            .read("out/table")
            .split_inclusive('\n')
            .filter(|line| !line.starts_with("# HEADER"))
            .collect::<String>();
        assert_eq!(lines, after, "{code}");
    }
}

const CRONTAB: &str = r#"#!/bin/sh
case "$*" in
  *-l) [ -e ROOT/broken ] && { echo 'disk error' >&2; exit 1; }
       cat ROOT/out/crontab ;;
  *) cat >ROOT/out/crontab ;;
esac
"#;

#[test]
fn a_job_joins_a_crontab_but_not_one_that_could_not_be_read() {
    let machine = machine(&[
        ("bin/crontab", CRONTAB),
        ("out/crontab", "@daily /bin/mine\n"),
    ]);
    machine.converge(
        "cron { job: command => '/bin/job', weekday => ['Mon', 5], environment => 'A=1' }",
    );
    let written = machine.read("out/crontab");
    assert!(
        written.ends_with("\n@daily /bin/mine\n# Puppet Name: job\nA=1\n* * * * 1,5 /bin/job\n"),
        "{written}"
    );
    machine.write("broken", "");
    machine
        .apply("cron { other: command => '/bin/other' }")
        .says(4, &["disk error"]);
    assert_eq!(machine.read("out/crontab"), written);
}

#[test]
fn an_entry_moves_to_its_target() {
    let machine = machine(&[("out/old", "192.0.2.1 moved alias\n192.0.2.2 stays\n")]);
    machine.converge("host { stays: target => 'ROOT/out/old'; moved: target => 'ROOT/out/new' }");
    assert!(!machine.read("out/old").contains("moved"));
    assert!(
        machine
            .read("out/new")
            .ends_with("\n192.0.2.1\tmoved\talias\n")
    );
}

#[test]
fn a_job_is_found_and_changed_without_being_doubled() {
    let table = [
        (
            "minute => '05', hour => 4",
            "# Puppet Name: job\n05 03 * * * /bin/job\n",
            "# Puppet Name: job\n05 4 * * * /bin/job\n",
        ),
        (
            "command => '/bin/job', environment => \"A=1\\nB=2\"",
            "5  3 * * * /bin/job\n",
            "# Puppet Name: job\nA=1\nB=2\n5 3 * * * /bin/job\n",
        ),
        (
            "hour => 4, environment => absent",
            "# Puppet Name: job\nA=1\n@daily /bin/job\n",
            "# Puppet Name: job\n* 4 * * * /bin/job\n",
        ),
    ];
    for (attributes, before, after) in table {
        let machine = machine(&[("bin/crontab", CRONTAB), ("out/crontab", before)]);
        machine.converge(&format!("cron {{ job: {attributes} }}"));
        let written = machine.read("out/crontab");
        let (_header, jobs) = written.split_once('\n').unwrap();
        assert_eq!(jobs, after, "{attributes}");
    }
}

#[test]
fn no_crontab_goes_to_the_bucket() {
    let machine = machine(&[
        ("bin/crontab", CRONTAB),
        ("out/crontab", "@daily /bin/login CANARY\n"),
    ]);
    machine.converge("cron { job: command => '/bin/job' }");
    let search = machine.tool("grep").args(["-r", "CANARY", "var"]).output();
    assert_eq!(search.unwrap().status.code(), Some(1));
}
