//! Services under systemd, with a fake `systemctl`. Each list of changes is what Puppet 8.10 does
//! to the same fake.

use super::stand_ins::machine_with_stand_ins;
use crate::sandbox::Sandbox;

const SYSTEMCTL: &str = r#"#!/bin/sh
# One unit, whose state is in three files. A call that changes it leaves a mark.
change() { [ "$(cat ROOT/$1)" = "$2" ] || { echo "$2" >ROOT/$1; mark "$verb"; }; }
verb=$1
enablement=$(cat ROOT/enablement)
case $verb in
  is-active) cat ROOT/activity; grep -qx active ROOT/activity || exit 3 ;;
  is-enabled) echo $enablement; [ $enablement = enabled ] || [ $enablement = static ] ;;
  show) echo NeedDaemonReload=$(cat ROOT/stale) ;;
  daemon-reload) change stale no ;;
  start) [ $enablement != masked ] && change activity active ;;
  stop) change activity inactive ;;
  restart) mark restart ;;
  enable) [ $enablement != masked ] && change enablement enabled ;;
  disable) change enablement disabled ;;
  mask) change enablement masked ;;
  unmask) [ $enablement != masked ] || change enablement disabled
          verb=daemon-reload; change stale no ;;
esac
"#;

/// `state` holds what `is-active`, `is-enabled` and `NeedDaemonReload` say at the start.
fn machine_with_unit(state: [&str; 3]) -> Sandbox {
    let machine = machine_with_stand_ins(&[("bin/systemctl", SYSTEMCTL)]);
    for (file, word) in ["activity", "enablement", "stale"].into_iter().zip(state) {
        machine.write(file, &format!("{word}\n"));
    }
    machine
}

/// The calls that changed the unit.
#[track_caller]
fn changes(state: [&str; 3], attributes: &str) -> String {
    machine_with_unit(state).converge(&format!(
        "file {{ 'ROOT/out/conf': content => a }}
         service {{ s: provider => systemd, {attributes} }}"
    ))
}

#[test]
fn a_unit_is_started_and_enabled() {
    let changes = changes(
        ["inactive", "disabled", "no"],
        "ensure => running, enable => true",
    );
    assert_eq!(changes, "start,enable");
}

#[test]
fn a_unit_is_stopped_and_disabled() {
    let changes = changes(
        ["active", "enabled", "no"],
        "ensure => stopped, enable => false",
    );
    assert_eq!(changes, "stop,disable");
}

#[test]
fn a_changed_unit_file_is_read_before_a_start() {
    let changes = changes(["inactive", "enabled", "yes"], "ensure => running");
    assert_eq!(changes, "daemon-reload,start");
}

#[test]
fn a_masked_unit_is_unmasked_first() {
    let changes = changes(
        ["inactive", "masked", "no"],
        "ensure => running, enable => true",
    );
    assert_eq!(changes, "unmask,start,enable");
}

#[test]
fn a_unit_is_disabled_before_it_is_masked() {
    let changes = changes(["inactive", "enabled", "no"], "enable => mask");
    assert_eq!(changes, "disable,mask");
}

#[test]
fn a_static_unit_is_never_disabled() {
    let changes = changes(
        ["inactive", "static", "no"],
        "ensure => running, enable => false",
    );
    assert_eq!(changes, "start");
}

#[test]
fn an_indirect_unit_is_not_even_masked() {
    let changes = changes(["active", "indirect", "no"], "enable => mask");
    assert_eq!(changes, "");
}

#[test]
fn any_of_several_states_will_do() {
    let changes = changes(["active", "enabled", "no"], "ensure => [stopped, running]");
    assert_eq!(changes, "");
}

#[test]
fn a_refresh_reads_a_changed_unit_file_and_restarts() {
    let changes = changes(
        ["active", "enabled", "yes"],
        "ensure => running, subscribe => File['ROOT/out/conf']",
    );
    assert_eq!(changes, "daemon-reload,restart");
}

#[test]
fn noop_changes_no_unit() {
    let machine = machine_with_unit(["inactive", "masked", "yes"]);
    let code = "service { s: provider => systemd, ensure => running, enable => true }";
    machine
        .apply_with(&["--noop"], code)
        .says(0, &["Service[s]"]);
    assert_eq!(machine.marks(), "");
}

/// Units whose states are in files. Each call leaves a mark with the number of its units.
const MANY_UNITS: &str = r#"#!/bin/sh
verb=$1
while [ $1 != -- ]; do shift; done
shift
mark "$verb $#"
for unit; do
  unit=${unit%.service}
  case $verb in
    is-active) cat ROOT/$unit.activity; grep -qx active ROOT/$unit.activity ;;
    is-enabled) echo enabled ;;
    list-unit-files) [ $unit = e ] || echo $unit.service enabled enabled ;;
    start) echo active >ROOT/$unit.activity ;;
  esac
done
"#;

/// The calls of a run on five units that are running, with `between` before the last.
fn calls_about_five(between: &str) -> String {
    let machine = machine_with_stand_ins(&[("bin/systemctl", MANY_UNITS)]);
    for unit in ["a", "b", "c", "d", "e"] {
        machine.write(&format!("{unit}.activity"), "active\n");
    }
    machine.write("running_services/e", "");
    machine.write("links_to_services/multi-user.target.wants/a", "");
    let manifest = format!(
        "Service {{ provider => systemd, ensure => running, enable => true }}
         service {{ [a, b, c, 'd.service']: }} {between} service {{ e: }}"
    );
    machine.apply(&manifest);
    machine.marks()
}

#[test]
fn systemd_is_asked_once_about_all_units_that_it_lists() {
    assert_eq!(
        calls_about_five(""),
        "is-active 5,list-unit-files 5,is-enabled 1"
    );
}

#[test]
fn systemd_is_asked_again_after_a_change() {
    let calls = calls_about_five("file { 'ROOT/e.activity': content => \"inactive\n\" }");
    assert!(calls.contains("start 1"), "{calls}");
}

#[test]
fn systemd_is_asked_again_after_a_guard_has_changed_its_folders() {
    for (link, question) in [
        ("running_services/e", "is-active 5"),
        (
            "links_to_services/multi-user.target.wants/a",
            "list-unit-files 5",
        ),
    ] {
        let calls = calls_about_five(&format!(
            "exec {{ '/bin/true': unless => '/bin/rm ROOT/{link}' }}"
        ));
        assert_eq!(calls.matches(question).count(), 2, "{calls}");
    }
}
