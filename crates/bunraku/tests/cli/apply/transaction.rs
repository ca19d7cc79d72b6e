//! Order, refreshes, failures, noop and secrets: what holds for every type.

use super::machine;

#[test]
fn order_and_refreshes_follow_the_manifest_and_its_relationships() {
    let table = [
        ("exec { ['mark b', 'mark a']: }", "b,a"),
        (
            "exec { 'mark late': require => Exec['mark early'] } \
             exec { ['mark other', 'mark early']: }",
            "other,early,late",
        ),
        (
            "class a { exec { 'mark a': } } class b { exec { 'mark b': } } \
             include a, b Class[b] -> Class[a]",
            "b,a",
        ),
        (
            "class a { exec { 'mark a': } } stage { pre: before => Stage[main] } \
             exec { 'mark main': } class { a: stage => pre }",
            "a,main",
        ),
        (
            "exec { 'mark tool': cwd => 'ROOT/out/d' } file { 'ROOT/out/d/': ensure => directory }",
            "tool",
        ),
        (
            "notify { [a, b]: } ~> exec { 'mark once': refreshonly => true }",
            "once",
        ),
        (
            "class c { exec { 'mark inner': refreshonly => true } } include c notify { a: } \
             ~> Class[c]",
            "inner",
        ),
        (
            "class c {} include c notify { a: } \
             ~> Class[c] ~> exec { 'mark never': refreshonly => true }",
            "",
        ),
        (
            "notify { a: noop => true } ~> exec { 'mark never': refreshonly => true } \
             notify { b: }",
            "",
        ),
        (
            "exec { 'mark no': onlyif => 'false' } \
             exec { 'mark yes': unless => ['false', 'false'] }",
            "yes",
        ),
    ];
    for (code, expected) in table {
        let machine = machine(&[]);
        machine.apply(code).says(2, &[]);
        assert_eq!(machine.marks(), expected, "{code}");
    }
}

#[test]
fn a_failure_skips_only_what_depends_on_it() {
    let machine = machine(&[]);
    let code = "class c { exec { 'sh -c \"echo why; exit 3\"': alias => bad } } include c
        exec { 'mark after': require => Class[c] } -> exec { 'mark indirect': } \
          exec { 'mark free': }";
    machine.apply(code).says(
        6,
        &[
            "why",
            "exited with 3",
            "site.pp:2",
            "1 changed, 1 failed, 2 skipped",
        ],
    );
    assert_eq!(
        machine.events()[1..],
        [
            "Exec[mark after] skipped",
            "Exec[mark indirect] skipped",
            "Exec[mark free] executed_command:success"
        ]
    );
}

#[test]
fn a_guard_whose_program_is_missing_is_no_answer() {
    let machine = machine(&[]);
    machine
        .apply("exec { 'mark ran': unless => 'true && no-such-program' }")
        .says(4, &["exited with 127"]);
    assert_eq!(machine.marks(), "");
}

#[test]
fn bad_input_changes_nothing_and_names_its_place() {
    let table = [
        (
            "file { 'ROOT/out/x': mode => 644 }",
            "mode must be a string",
        ),
        ("file { 'relative': }", "must be absolute"),
        (
            "file { 'ROOT/out/x': content => a, source => '/b' }",
            "only one of",
        ),
        (
            "file { other: path => 'ROOT/out//first' }",
            "manage the same thing",
        ),
        (
            "file { 'ROOT/out/x': backup => vault }",
            "Filebucket[vault]",
        ),
        ("exec { 'true': path => undef }", "without a path"),
        ("notify { a: schedule => sometimes }", "Schedule[sometimes]"),
        (
            "notify { a: } -> notify { b: } -> Notify[a]",
            "Notify[a] -> Notify[b] -> Notify[a]",
        ),
        ("user { '-r': }", "take it for an option"),
        (
            "host { h: ip => '192.0.2.1', comment => \"a\\nb\", target => 'ROOT/out/x' }",
            "line break",
        ),
        ("cron { c: command => x, minute => 60 }", "from 0 to 59"),
    ];
    for (code, cause) in table {
        let machine = machine(&[]);
        machine
            .apply(&format!(
                "file {{ 'ROOT/out/first': ensure => file }}\n{code}"
            ))
            .says(1, &[cause, "site.pp:3"]);
        assert_eq!(machine.tree(), "", "{code}");
    }
}

#[test]
fn noop_tags_and_schedules_hold_resources_back() {
    let machine = machine(&[]);
    let code = "exec { 'mark a': tag => one } exec { 'mark b': schedule => daily } \
        exec { 'mark c': noop => false, tag => two }";
    let table: [(&[&str], &str); 5] = [
        (&["--tags", "One"], "a"),
        (&["--skip_tags", "one,two"], "b"),
        (&[], "a,c"),
        (&["--ignoreschedules"], "a,b,c"),
        (&["--noop"], "c"),
    ];
    for (flags, expected) in table {
        machine.apply_with(flags, code).says(2, &[]);
        assert_eq!(machine.marks(), expected, "{flags:?}");
    }
}

#[test]
fn a_refresh_that_was_due_is_kept_even_through_a_class() {
    let machine = machine(&[]);
    let code = "class c { exec { 'mark reload': refreshonly => true } } include c
        exec { 'false': creates => 'ROOT/ready' } \
          -> Class[c] file { 'ROOT/out/conf': content => a } ~> Class[c]";
    let run = |status| {
        machine.apply(code).says(status, &[]);
        machine.write("ready", "");
        machine.marks()
    };
    assert_eq!([run(6), run(2), run(0)], ["", "reload", ""]);
}

#[test]
fn a_refresh_that_was_due_survives_a_kill_and_one_that_was_done_is_not_repeated() {
    let machine = machine(&[]);
    let code =
        "file { 'ROOT/out/conf': content => a } ~> exec { 'mark early': refreshonly => true }
        exec { 'touch ROOT/killed; kill -KILL $PPID': creates => 'ROOT/killed', provider => shell }
        exec { 'mark late': refreshonly => true, subscribe => File['ROOT/out/conf'] }";
    machine.apply(code).says(crate::sandbox::KILLED, &[]);
    assert_eq!(machine.marks(), "early");
    machine.apply_with(&["--noop"], code);
    assert_eq!(machine.marks(), "");
    machine.apply(code).says(2, &["a refresh is still due"]);
    assert_eq!(machine.marks(), "late");
    machine.apply(code).says(0, &[]);
}

#[test]
fn a_change_that_failed_leaves_no_refresh_due() {
    let machine = machine(&[]);
    let code =
        "exec { 'false': creates => 'ROOT/ready' } ~> exec { 'mark a': refreshonly => true }";
    machine.apply(code).says(4, &[]);
    machine.write("ready", "");
    machine.apply(code).says(0, &[]);
}

#[test]
fn a_refresh_that_the_first_release_kept_for_a_class_is_done() {
    let state = "---\nClass[C]:\n  :pending_refresh: true\nClass[D]:\n  :pending_notify: true\n";
    let machine = machine(&[("var/state/state.yaml", state)]);
    let code = "class c { exec { 'mark in': refreshonly => true } } class d { } include c, d
        Class[d] ~> exec { 'mark after': refreshonly => true }";
    machine.apply(code).says(2, &[]);
    assert_eq!(machine.marks(), "in,after");
    machine.apply(code).says(0, &[]);
}

#[test]
fn an_audited_property_gets_no_default() {
    let machine = machine(&[]);
    machine
        .apply("exec { 'mark a': audit => returns } notify { b: audit => all }")
        .says(0, &[]);
    assert_eq!(machine.marks(), "");
}

#[test]
fn a_noop_run_leaves_a_refresh_through_a_class_to_the_next() {
    let machine = machine(&[]);
    let code = "class c { exec { 'mark a': refreshonly => true, noop => false } } include c
        file { 'ROOT/out/conf': content => a, noop => false } ~> Class[c]";
    machine.apply_with(&["--noop"], code);
    assert_eq!(machine.marks(), "");
    machine.apply(code).says(2, &[]);
    assert_eq!(machine.marks(), "a");
}

#[test]
fn an_audit_notices_a_change_and_survives_a_broken_state_file() {
    let machine = machine(&[
        ("out/watched", "one"),
        ("var/state/state.yaml", "{ broken: ["),
    ]);
    let code = "file { 'ROOT/out/watched': audit => content }";
    machine
        .apply(code)
        .says(0, &["state.yaml.bad", "first recorded"]);
    machine.write("out/watched", "two");
    machine
        .apply_with(&["--no-exclude_unchanged_resources"], code)
        .says(0, &["when last seen"]);
    assert_eq!(
        machine.events()[0],
        "File[ROOT/out/watched] content_changed:audit"
    );
}

#[test]
fn deferred_calls_are_made_late_unless_asked_otherwise() {
    let code = "file { 'ROOT/out/a': content => after } \
        -> file { 'ROOT/out/b': content => Deferred('file', ['ROOT/out/a']) }";
    for (flags, expected) in [(&[][..], "after"), (&["--preprocess_deferred"], "before")] {
        let machine = machine(&[("out/a", "before")]);
        machine.apply_with(flags, code).says(2, &[]);
        assert_eq!(machine.read("out/b"), expected);
    }
}

#[test]
fn a_secret_reaches_no_log_diff_report_or_state() {
    let machine = machine(&[("out/a", "old"), ("out/b", "old")]);
    let code = "$s = Sensitive('CANARY')
        file { 'ROOT/out/a': content => $s, audit => content }
        file { 'ROOT/out/b': content => Deferred('sprintf', ['x%s', $s]) }
        file { 'ROOT/out/c': content => $s, validate_cmd => 'sh -c \"cat %; false\"' }
        exec { one: command => Sensitive('echo CANARY; false') }
        exec { two: command => ['sh', '-c', 'echo $0; false', $s] }
        exec { three: command => 'env; false', environment => [Sensitive('WORD=CANARY')] }
        notify { n: message => $s }";
    let outcome = machine.apply_with(&["--debug", "--show_diff"], code);
    outcome.says(6, &["[redacted]"]);
    let invalid = machine.apply("file { 'ROOT/out/d': mode => Sensitive('CANARY') }");
    invalid.says(1, &["mode must be"]);
    let records =
        ["var/state/last_run_report.yaml", "var/state/state.yaml"].map(|name| machine.read(name));
    let everything = [
        outcome.stdout,
        outcome.stderr,
        invalid.stderr,
        records.concat(),
    ]
    .concat();
    assert!(!everything.contains("CANARY"), "{everything}");
    assert_eq!(machine.read("out/a"), "CANARY", "{everything}");
}

#[test]
fn hooks_graphs_and_the_summary_surround_a_run() {
    let machine = machine(&[]);
    let flags = [
        "--prerun_command",
        "mark pre",
        "--postrun_command",
        "mark post",
        "--graph",
        "--summarize",
        "--reports",
        "store",
    ];
    machine
        .apply_with(&flags, "exec { 'mark run': } -> notify { n: }")
        .says(2, &["Changed: 2"]);
    assert_eq!(machine.marks(), "pre,run,post");
    let graph = machine.read("var/state/graphs/relationships.dot");
    assert!(graph.contains(r#""Exec[mark run]" -> "Notify[n]""#));
    let summary = machine.read("var/public/last_run_summary.yaml");
    assert!(summary.contains("changed: 2"));
    assert!(machine.path("var/reports").is_dir());
    let flags = [
        "--prerun_command",
        "false",
        "--postrun_command",
        "mark post",
    ];
    machine
        .apply_with(&flags, "exec { 'mark run': }")
        .says(1, &["prerun_command"]);
    assert_eq!(machine.marks(), "post");
}

#[test]
fn a_refresh_that_is_lost_brings_a_warning() {
    let machine = machine(&[]);
    let lost = "Exec[reload]: a refresh was due and is lost";
    let reload = "exec { reload: command => 'true', refreshonly => true }";
    let table = [
        (
            format!("{reload} notify {{ n: }} ~> Exec[reload] exec {{ 'false': }} -> Exec[reload]"),
            true,
        ),
        (
            format!(
                "class c {{ {reload} }} include c notify {{ n: }} ~> Class[c] exec {{ 'false': }} \
                 -> Class[c]"
            ),
            true,
        ),
        (
            format!(
                "{reload} class c {{ notify {{ n: }} exec {{ 'false': }} }} \
                 include c Class[c] ~> Exec[reload]"
            ),
            true,
        ),
        (
            format!("{reload} notify {{ n: }} exec {{ 'false': }} ~> Exec[reload]"),
            false,
        ),
    ];
    for (code, is_lost) in table {
        let losing = machine.apply_with(&["--no-keep_pending_refresh"], &code);
        let warnings = losing.stderr.matches(lost).count();
        assert_eq!(warnings, usize::from(is_lost), "{code}");
        let keeping = machine.apply(&code);
        assert!(!keeping.stderr.contains(lost), "{code}");
    }
}

#[test]
fn unless_system_user_takes_a_boolean_but_not_its_name() {
    machine(&[])
        .apply("resources { user: unless_system_user => 'true' }")
        .says(1, &["unless_system_user"]);
}
