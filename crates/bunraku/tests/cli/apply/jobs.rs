//! `--jobs`: resources side by side, with the results of one job.

use super::machine;

/// `meet N COUNT` ends only once COUNT of them have started.
const MEET: &str = "#!/bin/sh
touch ROOT/out/here.$1
until [ $(ls ROOT/out | grep -c here) -ge $2 ]; do sleep 0.01; done
";

/// Fails if another is running.
const ALONE: &str =
    "#!/bin/sh\nmkdir ROOT/lock || exit 1\nsleep 0.02; mark ${0##*/} \"$@\"; rmdir ROOT/lock\n";

#[test]
fn unrelated_resources_run_at_once_and_related_ones_wait() {
    let machine = machine(&[("bin/meet", MEET)]);
    let code =
        "[1, 2, 3].each |$n| { exec { \"meet ${n} 3\": timeout => 60, notify => Exec[count] } }
        exec { count: command => 'mark $(ls ROOT/out)', refreshonly => true }";
    machine
        .apply_with(&["--jobs", "3"], code)
        .says(2, &["refreshed after 3 changes"]);
    assert_eq!(machine.marks(), "here.1 here.2 here.3");
}

#[test]
fn the_log_and_the_report_are_in_the_order_of_one_job() {
    let code = "class a { exec { 'sleep 0.2': } -> notify { late: } exec { 'false': } \
        -> notify { skipped: } }
        notify { first: } include a
        file { 'ROOT/out/t': source => 'ROOT/tree', recurse => true } \
          ~> exec { 'true': refreshonly => true }
        package { waits: provider => apk } \
          notify { deferred: message => Deferred(join, [[a, b]]) } notify { last: }";
    let log_and_events = |jobs| {
        let machine = machine(&[("tree/a", ""), ("tree/b/c", "")]);
        let outcome = machine.apply_with(&["--jobs", jobs], code);
        outcome.says(6, &[]);
        assert_eq!(machine.events().len(), 13, "{outcome:#?}");
        let log = outcome.stdout + &outcome.stderr;
        let lines = log.lines().filter(|line| !line.contains("seconds"));
        lines
            .map(String::from)
            .chain(machine.events())
            .collect::<Vec<_>>()
    };
    assert_eq!(log_and_events("1"), log_and_events("8"));
}

#[test]
fn resources_that_share_a_lock_or_a_file_take_turns() {
    let apk = ALONE.replace("mkdir", "[ $1 = add ] || exit 0\nmkdir");
    let machine = machine(&[
        ("bin/apk", &apk),
        ("bin/groupadd", ALONE),
        ("out/hosts", ""),
    ]);
    std::os::unix::fs::symlink("hosts", machine.path("out/link")).unwrap();
    let code = "[1, 2].each |$n| { package { \"p${n}\": provider => apk } \
        group { \"bunraku-g${n}\": ensure => present } }
        Integer[1, 40].each |$n| { host { \"h${n}\": ip => '192.0.2.1', \
          target => ['ROOT/out/hosts', 'ROOT/out/link'][$n % 2] } }";
    machine.apply_with(&["--jobs", "8"], code).says(2, &[]);
    assert_eq!(
        machine.marks(),
        "apk add p1,groupadd bunraku-g1,apk add p2,groupadd bunraku-g2"
    );
    assert_eq!(machine.read("out/hosts").matches("192.0.2.1").count(), 40);
}

#[test]
fn a_run_that_cannot_go_on_still_reports_what_was_running() {
    let machine = machine(&[]);
    let code = "exec { 'sleep 0.1': } notify { a: message => Deferred(fail, [broken]) } \
        exec { 'mark never': }";
    machine
        .apply_with(&["--jobs", "4"], code)
        .says(1, &["broken"]);
    assert_eq!(
        machine.events(),
        ["Exec[sleep 0.1] executed_command:success"]
    );
    assert_eq!(machine.marks(), "");
}

/// Random graphs of quick resources, with failures, refreshes and containers.
#[test]
fn any_graph_gives_the_report_of_one_job() {
    for seed in 0..4 {
        let code = format!(
            "define d($n) {{ notify {{ \"n${{n}}\": }} \
             exec {{ \"e${{n}}\": command => ['true', 'false'][fqdn_rand(30, $n) / 29],
                refreshonly => $n % 2 == 0 }} }}
            Integer[0, 29].each |$n| {{ d {{ String($n): n => $n + {seed} * 100 }} }}
            Integer[0, 24].each |$edge| {{
                [$low, $high] = [1, 2].map |$end| {{ fqdn_rand(30, \"{seed} ${{edge}} \
                  ${{end}}\") }}.sort
                if $low < $high {{ D[String($high)] ~> D[String($low)] }} }}"
        );
        let [one, several] = ["1", "5"].map(|jobs| {
            let machine = machine(&[]);
            machine.apply_with(&["--jobs", jobs], &code);
            machine.events()
        });
        assert!(one.len() > 30);
        assert_eq!(one, several);
    }
}
