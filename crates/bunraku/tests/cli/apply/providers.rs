//! Packages, services and accounts, through fake tools.

use super::machine;

/// Leaves a mark for each change, and keeps its packages in a file.
const APK: &str = "#!/bin/sh
case $1 in
  info) cat ROOT/installed ;;
  search) echo $3-2.0-r0 ;;
  add) mark \"$@\"; for name; do :; done; sed -i \"/^${name%=*}-/d\" ROOT/installed
       case $name in *=*) echo $name | tr = - ;; *) echo $name-2.0-r0 ;; esac >>ROOT/installed ;;
  del) mark \"$@\"; sed -i \"/^$2-/d\" ROOT/installed ;;
esac
";

#[test]
fn packages_reach_each_kind_of_state() {
    let machine = machine(&[
        ("bin/apk", APK),
        ("installed", "old-1.0-r0\ngone-1.0-r0\nkept-1.0-r0\n"),
    ]);
    let marks = machine.converge(
        "package { default: provider => apk; \
         new: install_options => [{ '--repository' => here }]; kept: ;
          pinned: ensure => '1.5-r1'; old: ensure => latest; gone: ensure => absent }",
    );
    assert_eq!(
        marks,
        "add --repository=here new,add pinned=1.5-r1,add --upgrade old,del gone"
    );
}

#[test]
fn a_resource_waits_for_its_providers_program() {
    let machine = machine(&[("apk", APK), ("installed", "")]);
    if std::path::Path::new("/sbin/apk").exists() {
        return;
    }
    machine
        .apply("package { p: provider => apk }")
        .says(4, &["apk is not installed"]);
    let marks = machine.converge(
        "package { p: provider => apk } \
            file { 'ROOT/bin/apk': source => 'ROOT/apk', mode => '0755' }",
    );
    assert_eq!(marks, "add p");
    machine
        .apply("package { p: provider => abacus }")
        .says(1, &["no provider 'abacus'"]);
}

const SCRIPT: &str = "#!/bin/sh
for action; do :; done
case $action in status) exec test -e ROOT/up ;; start) touch ROOT/up ;; stop) rm ROOT/up ;; esac
mark $action
";
const RC_UPDATE: &str = r#"#!/bin/sh
case $1 in
  show) cat ROOT/levels ;;
  add) mark "$@"; echo "$2 | default" >ROOT/levels ;;
esac
"#;

#[test]
fn a_service_is_started_once_and_restarted_on_a_later_change() {
    let table = [
        (
            "provider => openrc, enable => true, hasrestart => true",
            "start,add s",
            "restart",
        ),
        (
            "provider => base, start => 'rc-service start', stop => 'rc-service stop', \
             status => 'rc-service status'",
            "start",
            "stop,start",
        ),
    ];
    for (attributes, first, second) in table {
        let machine = machine(&[
            ("bin/rc-service", SCRIPT),
            ("bin/rc-update", RC_UPDATE),
            ("levels", ""),
        ]);
        let code = |content| {
            format!(
                "file {{ 'ROOT/out/conf': content => {content} }} \
                 ~> service {{ s: ensure => running, {attributes} }}"
            )
        };
        assert_eq!(
            [machine.converge(&code("a")), machine.converge(&code("b"))],
            [first, second]
        );
    }
}

#[test]
fn a_password_goes_to_no_command_line() {
    let record = "#!/bin/sh\nmark ${0##*/} \"$@\" $(cat)\n";
    let machine = machine(&[
        ("bin/useradd", record),
        ("bin/chpasswd", record),
        ("bin/groupadd", record),
    ]);
    let code = "user { 'bunraku-u': gid => 'bunraku-g', comment => 'a; b',
        password => 'HASH', managehome => true }
        group { 'bunraku-g': gid => 4242 }";
    let outcome = machine.apply_with(&["--debug"], code);
    assert_eq!(
        machine.marks(),
        "groupadd -g 4242 bunraku-g,useradd -g bunraku-g -c a; b -m bunraku-u,\
         chpasswd -e bunraku-u:HASH"
    );
    assert!(
        outcome.stdout.contains("running 'chpasswd -e'"),
        "{outcome:?}"
    );
    assert!(!outcome.stdout.contains("HASH"), "{outcome:?}");
}

#[test]
fn a_manager_that_cannot_list_its_packages_is_not_taken_to_have_none() {
    let machine = machine(&[
        (
            "bin/pacman",
            "#!/bin/sh\necho 'error: no database' >&2; exit 1\n",
        ),
        (
            "modules/m/facts.d/os.json",
            r#"{"os": {"family": "Archlinux"}}"#,
        ),
    ]);
    machine
        .apply("package { p: provider => pacman, ensure => absent }")
        .says(4, &["no database"]);
}

#[test]
fn forcelocal_goes_through_libuser_and_keeps_it_to_the_local_files() {
    let record = "#!/bin/sh\nmark ${0##*/} \"$@\" $(grep ^modules \"$LIBUSER_CONF\")\n";
    let tools = ["useradd", "groupadd", "luseradd", "lgroupadd"].map(|name| format!("bin/{name}"));
    let machine = machine(&tools.each_ref().map(|tool| (tool.as_str(), record)));
    let code = "user { 'bunraku-u': gid => 424242, forcelocal => true }
        group { 'bunraku-g': gid => '424242', forcelocal => true }";
    machine.apply(code).says(2, &[]);
    assert_eq!(
        machine.marks(),
        "lgroupadd -g 424242 bunraku-g modules = files shadow,\
         luseradd -g 424242 -M bunraku-u modules = files shadow"
    );
}
