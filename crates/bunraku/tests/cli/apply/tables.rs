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
            "/dev/x\t/no\\040such\text4\tro\t0\t0\n/dev/y /y xfs rw 0 0 # why\n",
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
