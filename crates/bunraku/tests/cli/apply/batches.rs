//! Adjacent packages in one command of the package manager.

use super::machine;

/// The package `broken` spoils its whole command, `app` brings `lib` along, `scripted` has a
/// maintainer script, and `pins` has settings for apt.
const APT_GET: &str = r#"#!/bin/sh
[ $1 = download ] && shift 2 && for one; do echo "'file:/${one%=*}' ${one%=*}_1.deb"; done && exit
all="$*"
case $all in *--download-only*) exit ;; esac
names=${all#* install }
case $names in *app*) names="$names lib" ;; esac
case $all in *--simulate*)
  for name in $names; do echo "Inst $name (1 local [all])"; done
  exit ;;
esac
mark ${all#* install }
case $names in *broken*) exit 100 ;; esac
for name in $names; do
  printf 'Package: %s\nStatus: install ok installed\nVersion: 1\n\n' $name >>ROOT/dpkg/status
done
"#;
const APT_CACHE: &str = r#"#!/bin/sh
[ $1 = policy ] && exec echo "  Candidate: (none)"
shift
for one; do
  echo "Package: ${one%=*}"
  [ $one = app=1 ] && echo 'Depends: lib'
  echo
done
"#;

const DPKG_DEB: &str = r#"#!/bin/sh
case "$*" in
  '--info /scripted') echo '  17 bytes,  2 lines  *  postinst  #!/bin/sh' ;;
  '--contents /pins') echo '-rw-r--r-- root/root 9 2030-01-01 00:00 ./etc/apt/preferences.d/a' ;;
esac
"#;

/// The same for dnf.
const DNF: &str = r#"#!/bin/sh
[ $2 = repoquery ] && shift 3 && for one; do
  touch ROOT/out/${one%-*}; echo file://ROOT/out/${one%-*}
done && exit
[ $3 = --downloadonly ] && exit
how=$1; shift 2; names="$*"
case $names in *app*) names="$names lib" ;; esac
if [ $how != -y ]; then
  printf '\nInstalling:\n'
  printf ' %s noarch 1 local 1 k\n' $names
  echo 'Transaction Summary'
  exit 1
fi
mark "$@"
case $names in *broken*) exit 1 ;; esac
printf '%s 0 1-1\n' $names >>ROOT/rpms
"#;
const RPM: &str = r#"#!/bin/sh
case $1 in
  -qa) cat ROOT/rpms ;;
  -q) grep "^$2 " ROOT/rpms ;;
  -qp) shift 4; for file; do
    name=${file##*/}
    printf '=name\n%s\n=offers\n%s\n' $name $name
    case $name in app) printf '=needs\nlib\n' ;; scripted) printf '=scripts\n/bin/sh\n' ;; esac
  done ;;
esac
"#;

struct Installation {
    /// The commands that installed something.
    commands: String,
    events: Vec<String>,
}

fn install(code: &str, flags: &[&str]) -> Installation {
    let status = "Package: there\nStatus: install ok installed\nVersion: 1\n\n";
    let machine = machine(&[
        ("bin/apt-get", APT_GET),
        ("bin/apt-cache", APT_CACHE),
        ("dpkg/status", status),
        ("bin/dpkg-deb", DPKG_DEB),
        ("bin/dnf", DNF),
        ("bin/rpm", RPM),
        ("rpms", "there 0 1-1\n"),
        ("marks", ""),
    ]);
    machine.write(
        "site.pp",
        &format!("Package {{ provider => apt, allowcdrom => true }} {code}"),
    );
    let mut command = machine.command(&["apply", "--path", "ROOT/bin:/usr/bin:/bin", "site.pp"]);
    command.args(flags);
    machine
        .finish(command.env("DPKG_ADMINDIR", machine.path("dpkg")))
        .ok();
    Installation {
        commands: machine.marks(),
        events: machine.events(),
    }
}

#[test]
fn adjacent_packages_share_a_command_and_keep_their_events() {
    let table = [
        ("package { [a, there, b, c]: }", "a b c"),
        (
            "class x { package { a: } } define y { package { $title: } } include x y { [b, c]: }",
            "a b c",
        ),
        (
            "package { [a, b]: } notify { between: } package { [c, d]: }",
            "a b,c d",
        ),
        (
            "package { a: } notify { between: require => Package[a] } package { b: }",
            "a,b",
        ),
        (
            "package { [a, b]: } package { c: require => Package[a] }",
            "a b,c",
        ),
        (
            "package { a: ; b: install_options => ['-t']; c: noop => true; d: ensure => '1' }",
            "a,b,d=1",
        ),
        (
            "package { a: ; b: require => Exec['/bin/false'] } \
             exec { '/bin/false': before => Package[b] }",
            "a",
        ),
        ("package { [app, lib, c]: }", "app c"),
        ("package { [a, broken, c]: }", "a broken c,a,broken,c"),
        ("package { [a, b, scripted, c, d]: }", "a b,scripted,c d"),
        ("package { [pins, a, b]: }", "pins,a b"),
        (
            "package { [a, there, b, c, d, e]: provider => dnf }",
            "a b c d e",
        ),
        ("package { [a, b, c]: provider => dnf }", "a,b,c"),
        (
            "package { [a, app, lib, b, c, d, e, f]: provider => dnf }",
            "a app,b c d e f",
        ),
        (
            "package { [a, b, scripted, c, d]: provider => dnf }",
            "a b,scripted,c,d",
        ),
        (
            "package { [a, b, broken, c, d]: provider => dnf }",
            "a b broken c d,a,b,broken,c,d",
        ),
    ];
    for (code, commands) in table {
        let together = install(code, &[]);
        let one_by_one = install(code, &["--no-batch_packages"]);
        assert_eq!(together.commands, commands, "{code}");
        assert_eq!(together.events, one_by_one.events, "{code}");
        assert!(!one_by_one.commands.contains(' '), "{code}");
    }
    assert_eq!(
        install("package { [a, b, c]: }", &["--jobs", "4"]).commands,
        "a b c"
    );
    assert_eq!(
        install("package { a: ; b: tag => no; c: }", &["--skip_tags", "no"]).commands,
        "a c"
    );
}

#[test]
fn a_package_without_a_candidate_is_the_latest() {
    let installation = install("package { there: ensure => latest }", &[]);
    assert_eq!(installation.commands, "");
    assert!(installation.events.is_empty());
}
