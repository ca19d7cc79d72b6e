//! The `exec` type.

use super::machine;

#[test]
fn a_guard_that_cannot_answer_fails_nothing() {
    let machine = machine(&[]);
    machine
        .apply("exec { 'mark ran': unless => 'sleep 9', timeout => 0.2 }")
        .says(0, &["timeout"]);
    assert_eq!(machine.marks(), "");
    machine
        .apply_with(
            &["--noop"],
            "exec { 'mark ran': unless => 'true', group => 'not-there-yet' }",
        )
        .says(0, &["noop"]);
}

#[test]
fn odd_values_mean_what_they_do_in_puppet() {
    let machine = machine(&[]);
    machine
        .apply(
            "exec { 'mark never': returns => [];
            'mark \"$A$B\"': environment => ['export A=1', 'B=2'];
            words: provider => shell, command => ['mark $0', 'zero'] }",
        )
        .says(2, &["'export A'"]);
    assert_eq!(machine.marks(), "2,zero");
}

#[test]
fn a_long_output_keeps_its_ends_and_no_piece_of_a_secret() {
    // Wherever a cut falls, it is within a secret.
    let script =
        "#!/bin/sh\necho START; yes \"$WORD\" | tr -d '\\n' | head -c 9000000; echo END; exit 1\n";
    let machine = machine(&[("bin/chatter", script)]);
    let outcome = machine.apply(
        "$word = sprintf('%0999d#', 0).regsubst('0', '~', 'G')
        exec { chatter: environment => \"WORD=${word}\",
        path => ['ROOT/bin:/usr/bin:/bin', Sensitive($word)] }",
    );
    let report = machine.read("var/state/last_run_report.yaml");
    assert!(report.contains("START") && report.contains("END") && report.contains("left out"));
    assert!(!report.contains("~~") && !report.contains("~#") && !report.contains("]~"));
    assert!(report.len() < 2 << 20);
    assert_eq!(outcome.status, 4);
}
