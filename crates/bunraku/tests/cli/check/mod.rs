//! `check`. A case is a set of files, in which `<== code suggestion` ends each line that has a
//! finding.

use bunraku_value::json;

use crate::sandbox::Sandbox;

const MARK: &str = "<==";

/// Writes the case's files as `saved` changes them. Also gives the findings that the case expects.
fn unpack(case: &str, saved: fn(&str) -> String) -> (Sandbox, Vec<String>) {
    let sandbox = Sandbox::new(&[]);
    let mut expected = Vec::new();
    for file in format!("\n{case}").split("\n--- ").skip(1) {
        let (name, marked) = file.split_once('\n').unwrap_or((file, ""));
        let mut text = String::new();
        for (line, number) in marked.lines().zip(1..) {
            let mut parts = line.split(MARK);
            text.extend([parts.next().unwrap().trim_end(), "\n"]);
            expected.extend(parts.map(|finding| format!("{name}:{number} {}", finding.trim())));
        }
        sandbox.write(name, &saved(&text));
    }
    expected.sort();
    (sandbox, expected)
}

fn findings(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let outcome = sandbox.run_line(&format!("check --format json {arguments}"));
    let list = json::parse(&outcome.stdout, &outcome.stderr).unwrap();
    let has_errors = list
        .as_slice()
        .iter()
        .any(|finding| finding.get("severity").unwrap().as_str() == Some("error"));
    assert_eq!(outcome.status, i32::from(has_errors), "{outcome:#?}");
    let line = |finding: &bunraku_value::Value| {
        let [file, line, code, suggestion] =
            ["file", "line", "code", "suggestion"].map(|key| finding.get(key).unwrap());
        format!("{file}:{line} {code} {suggestion}")
            .trim_end()
            .to_owned()
    };
    let mut found: Vec<_> = list.as_slice().iter().map(line).collect();
    found.sort();
    found
}

#[track_caller]
fn holds(case: &str, arguments: &str) {
    let as_on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for saved in [str::to_owned, as_on_windows] {
        let (sandbox, expected) = unpack(case, saved);
        let found = findings(&sandbox, arguments);
        let only_in = |a: &[String], b: &[String]| {
            a.iter()
                .filter(|each| !b.contains(each))
                .cloned()
                .collect::<Vec<_>>()
        };
        assert!(
            found == expected,
            "missed {:#?}\nunexpected {:#?}",
            only_in(&expected, &found),
            only_in(&found, &expected)
        );
    }
}

#[test]
fn names_are_looked_for_in_every_branch() {
    holds(include_str!("names.txt"), "modules");
}

#[test]
fn arguments_are_compared_with_parameters() {
    holds(include_str!("arguments.txt"), "modules");
}

#[test]
fn literals_are_validated_as_agents_and_functions_do() {
    holds(include_str!("values.txt"), "control");
}

#[test]
fn an_exec_may_get_its_path_from_elsewhere() {
    let exec = "/manifests/init.pp\nclass a { exec { 'x': } }\n";
    holds(&format!("--- alone/a{exec}"), "alone/a");
    let site = "--- control/manifests/site.pp\nExec { path => '/bin' }\n--- control/site/a";
    holds(&format!("{site}{exec}"), "control");
}

#[test]
fn the_modules_of_a_puppetfile_are_reported_on_only_if_named() {
    let class = |name: &str| {
        format!("--- c/modules/{name}/manifests/init.pp\nclass {name} {{ upcsae(1) }}\n")
    };
    let metadata = r#"--- c/modules/far/metadata.json
{"name": "a-far", "version": "1.0.0", "dependencies": [{"name": "a/needed"}, {"name": "a/own"}]}"#;
    let (sandbox, _) = unpack(
        &(["far", "needed", "own"].map(class).concat() + metadata),
        str::to_owned,
    );
    let count = |paths: &str| findings(&sandbox, paths).len();
    for more in ["", "mod 'a-b' if ENV['B']"] {
        sandbox.write(
            "c/Puppetfile",
            &format!("mod 'a-far', '1.0.0'\nmod 'own', local: true\n{more}"),
        );
        assert_eq!(
            findings(&sandbox, "c"),
            ["c/modules/own/manifests/init.pp:1 unknown-function upcase"]
        );
        assert_eq!([count("c/modules"), count("c c/modules/far")], [3, 2]);
    }
    sandbox
        .run_line("check c")
        .says(1, &["2 modules that the Puppetfile installs"]);
}

#[test]
fn files_must_exist_and_parse() {
    holds(include_str!("files.txt"), "modules");
}

#[test]
fn an_environment_has_data_and_a_top_scope() {
    holds(include_str!("environment.txt"), "control");
}

#[test]
fn what_may_come_from_an_absent_module_is_let_pass() {
    holds(include_str!("checkout.txt"), "puppet-queue");
    let (sandbox, _) = unpack(include_str!("checkout.txt"), str::to_owned);
    sandbox
        .run_line("check puppet-queue")
        .says(1, &["not here: ensure_packages, file_line, stdlib"]);
}

#[test]
fn a_code_folder_has_environments_that_see_its_modules() {
    let case = "--- code/modules/base/manifests/init.pp
class base { upcsae(1) }    <== unknown-function upcase
--- code/site.pp
include base, bsae          <== unknown-class base
--- code/environments/test/manifests/site.pp
include base, bsae          <== unknown-class base";
    holds(case, "code");
}

#[test]
fn a_submodule_that_is_not_checked_out_is_not_here() {
    let code = "include stdlib::stages notice(pick(1), file('stdlib/a'), file('a/vendor/x/y'))\n\
        $a = file('a/gone')";
    let sandbox = Sandbox::new(&[
        ("c/manifests/site.pp", code),
        ("c/bolt-project.yaml", "name: c"),
    ]);
    for folder in ["c/modules/stdlib", "c/modules/a/files/vendor"] {
        std::fs::create_dir_all(sandbox.path(folder)).unwrap();
    }
    assert_eq!(
        findings(&sandbox, "c"),
        ["c/manifests/site.pp:2 missing-file"]
    );
}

const SMALL: &str = "--- modules/a/manifests/init.pp
class a { notice($::osfamily, upcsae('100%')) }
--- modules/a/manifests/b.pp
class a::b { include nowhere }
--- modules/a/examples/init.pp
$top = 1 class own { notice($top) } include own, a::c
";

#[test]
fn only_what_is_named_is_reported() {
    let (sandbox, _) = unpack(SMALL, str::to_owned);
    assert_eq!(
        findings(&sandbox, "./modules/a/../a/manifests/b.pp"),
        ["modules/a/manifests/b.pp:1 unknown-class"]
    );
    for path in ["modules/a/examples", "modules/a/examples/init.pp"] {
        assert_eq!(
            findings(&sandbox, path),
            ["modules/a/examples/init.pp:1 unknown-class a::b"]
        );
    }
    assert_eq!(findings(&sandbox, "modules/a/ ROOT/modules/a").len(), 3);
    sandbox
        .run_line("check nowhere")
        .says(1, &["cannot read nowhere"]);
    sandbox
        .run_line("check environments")
        .says(1, &["found no manifests"]);
}

#[test]
fn rules_can_be_switched_off() {
    let (sandbox, _) = unpack(SMALL, str::to_owned);
    let flags = "modules --disable unknown-class,UNKNOWN_FUNCTION";
    assert_eq!(
        findings(&sandbox, flags),
        ["modules/a/manifests/init.pp:1 legacy-fact $facts['os']['family']"]
    );
    sandbox
        .run_line(&format!("check {flags} --fail-on-warnings"))
        .says(1, &["0 errors and 1 warning in 2 files"]);
    assert!(findings(&sandbox, &format!("{flags} --errors-only")).is_empty());
    sandbox
        .run_line("check --disable unknown-clas")
        .says(1, &["did you mean 'unknown-class'"]);
    sandbox.write(
        ".bunraku-check.yaml",
        "disable: [legacy-fact]\nexclude: [modules/*/manifests/b.pp]\n",
    );
    assert_eq!(
        findings(&sandbox, "modules"),
        ["modules/a/manifests/init.pp:1 unknown-function upcase"]
    );
    sandbox.write(".bunraku-check.yaml", "\ndisabled: []\n");
    sandbox
        .run_line("check modules")
        .says(1, &[".bunraku-check.yaml:2", "did you mean 'disable'"]);
}

#[test]
fn there_is_a_form_for_people_and_one_for_github() {
    let (sandbox, _) = unpack(SMALL, str::to_owned);
    let text = "Error: unknown function 'upcsae' [unknown-function]\n --> \
        modules/a/manifests/init.pp:1:31\n";
    sandbox.run_line("check modules").says(
        1,
        &[
            text,
            "^^^^^^",
            "did you mean 'upcase'?",
            "2 errors and 1 warning",
        ],
    );
    sandbox.write("odd, 100%.pp", "upcsae(1)");
    let mut command = sandbox.command(&["check", "--format", "github", "odd, 100%.pp"]);
    let expected = "::error file=odd%2C 100%25.pp,line=1,col=1,title=unknown-function::unknown \
        function 'upcsae'%0Adid you mean 'upcase'?\n";
    let outcome = sandbox.finish(command.env_remove("GITHUB_WORKSPACE"));
    assert_eq!(outcome.stdout, expected);
}

#[test]
fn no_value_of_the_data_is_shown() {
    let sandbox = Sandbox::new(&[
        (
            "modules/a/manifests/init.pp",
            "class a (Integer $pin, Hash[String, String] $keys) { }",
        ),
        ("modules/a/hiera.yaml", "version: 5"),
        (
            "modules/a/data/common.yaml",
            "a::pin: hunter2\na::keys: {x: 07771}\na::pni: hunter2",
        ),
    ]);
    for format in ["text", "json", "github"] {
        let outcome = sandbox.run(&["check", "modules", "--format", format]);
        for secret in ["hunter2", "7771", "4089"] {
            assert!(!outcome.stdout.contains(secret), "{outcome:#?}");
        }
        outcome.says(
            1,
            &[
                "a::pin must be Integer, not a String",
                "2 errors and 2 warnings",
            ],
        );
    }
}

#[test]
fn erb_is_checked_without_ruby_too() {
    let sandbox = Sandbox::new(&[("modules/a/templates/a.erb", "\n<% @a.each do |b| %>")]);
    sandbox.run_line("check modules --ruby_path /nowhere").says(
        1,
        &["a.erb:2:12", "'do' is never closed", "Ruby is not at hand"],
    );
}

#[test]
fn the_manual_has_every_rule() {
    let sandbox = Sandbox::new(&[]);
    let manual = include_str!("../../../../../docs/check.md");
    for line in sandbox.run_line("check --list").ok().lines() {
        let code = line.split(' ').next().unwrap();
        assert!(
            manual.contains(&format!("| `{code}` |")),
            "docs/check.md lacks {code}"
        );
        sandbox
            .run(&["check", "--explain", code])
            .says(0, &[line.rsplit("  ").next().unwrap().trim()]);
    }
}
