//! `diff`, between two folders or two revisions.

mod nodes;
mod refusals;
mod secrets;

use bunraku_value::{Value, json};

use crate::sandbox::{Outcome, Sandbox, words};

const DIFF: &str = "diff --from old --to new --facts facts";

fn two_versions(old: &str, new: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new(files);
    sandbox.write("old/manifests/site.pp", old);
    sandbox.write("new/manifests/site.pp", new);
    sandbox.write("facts/a.json", r#"{"role": "web", "host": "a"}"#);
    sandbox
}

/// The status of the node `a`, and its changes.
fn changes(outcome: &Outcome) -> String {
    let report = json::parse(&outcome.stdout, &outcome.stderr).unwrap();
    let node = report.get("nodes").unwrap().get("a").unwrap();
    let field = |of: &Value, name| of.get(name).unwrap().to_string();
    let mut parts = vec![field(node, "status")];
    for change in node.get("changes").unwrap().as_slice() {
        let names = ["change", "resource", "parameter", "from", "to"];
        let mut fields = Vec::from(names.map(|name| field(change, name)));
        fields.retain(|text| !text.is_empty());
        parts.push(fields.join(" "));
    }
    parts.join("; ")
}

#[test]
fn only_what_reaches_the_machine_is_a_change() {
    let table = [
        (
            "notify { ['a', 'b']: }",
            "class c($x = 1) {\n notify { ['b', 'a']: } } include c",
            "unchanged",
        ),
        (
            "user { 'u': uid => 1 }",
            "user { 'u': uid => 2, shell => 's' }",
            "changed; changed User[u] shell s; changed User[u] uid 1 2",
        ),
        (
            "user { 'u': uid => 1 }",
            "group { 'g': gid => 1 }",
            "changed; added Group[g] {gid => 1}; removed User[u] {uid => 1}",
        ),
        (
            "notify { 'a': ; 'b': before => Notify[a] }",
            "notify { ['a', 'b']: } Notify[b] -> Notify[a]",
            "unchanged",
        ),
        (
            "class c { } include c notify { 'a': }",
            "class c { } include c Class[c] -> notify { 'a': }",
            "changed; changed Class[C] before [Notify[a]]",
        ),
        (
            "@@host { 'h': ip => '1' }",
            "@@host { 'h': ip => '2' }",
            "changed; changed @@Host[h] ip 1 2",
        ),
        (
            "file { 'ROOT/old/modules': }",
            "file { 'ROOT/old/modules': }",
            "unchanged",
        ),
        (
            "notify { 'n': message => ['ROOT/old/a', 1] }",
            "notify { 'n': message => ['ROOT/old/a', 2] }",
            "changed; changed Notify[n] message [ROOT/old/a, 1] [ROOT/old/a, 2]",
        ),
        (
            "notify { find_file('m/same'): message => $environment }",
            "notify { find_file('m/same'): message => $environment }",
            "unchanged",
        ),
        ("fail('old')", "", "changed"),
        ("", "fail('new')", "failed"),
        ("fail('both')", "fail('both')", "failed"),
    ];
    for (old, new, expected) in table {
        let sandbox = two_versions(
            old,
            new,
            &[
                ("old/modules/m/files/same", ""),
                ("new/modules/m/files/same", ""),
            ],
        );
        let outcome = sandbox.run_line(&format!("{DIFF} --format json"));
        assert_eq!(changes(&outcome), expected);
        let status = match expected {
            "unchanged" => 0,
            "failed" => 1,
            _ => 2,
        };
        assert_eq!(outcome.status, status);
    }
}

#[test]
fn contents_behind_a_source_are_compared() {
    let files = [
        ("old/modules/m/files/one", "1"),
        ("new/modules/m/files/one", "2"),
        ("new/modules/m/files/a.special", "3"),
        ("old/modules/m/files/gone", "4"),
        ("old/modules/m/files/tree/sub/x", "5"),
        ("new/modules/m/files/tree/sub/x", "6"),
        ("new/modules/m/files/tree/y.bak", "7"),
        ("old/modules/m/files/binary", "\0"),
        ("new/modules/m/files/binary", "\0\0"),
    ];
    let table = [
        (
            "source => 'puppet:///modules/m/one'",
            "changed; changed File[/f] content 1 2",
        ),
        (
            "source => 'puppet://server/modules/m/one', ensure => absent",
            "unchanged",
        ),
        (
            "source => [\"puppet:///modules/m/${host}.special\", 'puppet:///modules/m/one']",
            "changed; changed File[/f] content 1 3",
        ),
        (
            "source => 'puppet:///modules/m/gone'",
            "changed; changed File[/f] content 4 (no file of this source exists)",
        ),
        ("source => 'puppet:///modules/m/tree'", "unchanged"),
        (
            "source => 'puppet:///modules/m/tree/', recurse => true, ignore => '*.bak'",
            "changed; changed File[/f] content of sub/x 5 6",
        ),
        ("source => 'puppet:///modules/m/../files/one'", "unchanged"),
        (
            "source => 'puppet:///modules/m/binary'",
            "changed; changed File[/f] content (1 bytes, SHA-256 6e340b9c",
        ),
    ];
    for (attributes, expected) in table {
        let code = format!("file {{ '/f': {attributes} }}");
        let found =
            changes(&two_versions(&code, &code, &files).run_line(&format!("{DIFF} --format json")));
        assert!(
            found == expected || (attributes.contains("binary") && found.starts_with(expected)),
            "{attributes}: {found}"
        );
    }
}

#[test]
fn a_node_that_gains_a_cycle_fails() {
    let table = [
        (
            "notify { 'a': before => Notify[b]; 'b': before => Notify[a] }",
            "Notify[a] -> Notify[b] -> Notify[a]",
        ),
        (
            "class c { notify { 'a': require => Class[c] } } include c",
            "Class[C] -> Notify[a] -> Class[C]",
        ),
        (
            "file { '/d/': ; 'f': path => '/d/e/f' } File['/d/e/f'] -> notify { 'n': } \
             -> File['/d']",
            "File[/d/] -> File[f] -> Notify[n] -> File[/d/]",
        ),
        (
            "user { 'u': } exec { '/x y': user => 'u' } -> notify { 'n': } -> User[u]",
            "User[u] -> Exec[/x y] -> Notify[n] -> User[u]",
        ),
    ];
    for (new, path) in table {
        two_versions("", new, &[])
            .run_line(DIFF)
            .says(1, &["gains a dependency cycle", path]);
        two_versions(new, new, &[])
            .run_line(DIFF)
            .says(0, &["under both versions", path]);
    }
    two_versions("", "file { '/d/f': } -> file { '/d': }", &[])
        .run_line(DIFF)
        .says(2, &["0 failed"]);
}

#[test]
fn secrets_show_only_as_changed() {
    let table = [
        "file { '/f': content => Sensitive('SECRET') }",
        "file { '/f': content => 'SECRET', show_diff => false }",
        "user { 'u': password => 'SECRET' }",
        "exec { '/x': environment => ['A=1', Sensitive('B=SECRET')] }",
        "file { '/f': content => Deferred('f', [Sensitive('SECRET')]) }",
        "class c($p) { file { '/f': content => Sensitive($p) } notify { \"is ${p}\": ; \
         'n': message => \"a ${p}\" } } class { 'c': p => 'SECRET' }",
    ];
    for code in table {
        let [old, new] = ["hunter2", "hunter3"].map(|secret| code.replace("SECRET", secret));
        let unwrapped = old.replace("Sensitive", "String");
        for (old, new) in [(&*old, &*new), ("", &new), (&old, ""), (&unwrapped, &new)] {
            let sandbox = two_versions(old, new, &[]);
            let outcomes = ["--html page.html", "--format json"]
                .map(|flags| sandbox.run_line(&format!("{DIFF} {flags}")));
            let all = format!("{outcomes:?}{}", sandbox.read("page.html"));
            let is_old_plain = old == unwrapped && code.starts_with("class");
            assert_eq!(outcomes[0].status, 2, "{code}: {outcomes:#?}");
            assert!(!all.contains("hunter3"), "{code}: {outcomes:#?}");
            assert!(
                is_old_plain || !all.contains("hunter2"),
                "{code}: {outcomes:#?}"
            );
        }
    }
}

fn grouped_fleet() -> Sandbox {
    let code = |port, mode| {
        format!(
            "file {{ '/all': content => \"host ${{host}}\\nport {port}\\n\" }} \
             if $role == 'web' {{ file {{ '/web': mode => '{mode}' }} }}"
        )
    };
    let new = code("<b>\\u{1b}", "0600")
        + "\nif $trusted['extensions']['pp_role'] { fail('</pre><script>no') }";
    let nodes = [
        ("facts/b.yaml", "\u{feff}role: web\r\nhost: b\r\n"),
        ("facts/c.yml", "name: c\nvalues: {role: db, host: c}"),
        (
            "facts/<d>.json",
            r#"{"role": "db", "host": "d", "trusted": {"extensions": {"pp_role": "x"}}}"#,
        ),
        ("facts/README", ""),
    ];
    two_versions(&code("80", "0644"), &new, &nodes)
}

#[test]
fn each_change_is_shown_once_and_text_stays_text() {
    let sandbox = grouped_fleet();
    let text = sandbox.run_line(&format!("{DIFF} --html page.html")).stdout;
    let (failure, changes) = text.split_once("\n\n").unwrap();
    assert!(failure.starts_with("Failure on 1 node: <d>\n"), "{text}");
    assert!(failure.contains("--> manifests/site.pp:2"), "{text}");
    let expected = r#"1 change on 3 nodes: a, b, c
  ~ File[/all] content
        host a
      - port 80
      + port <b>\u{1b}

1 change on 2 nodes: a, b
  ~ File[/web] mode
      - "0644"
      + "0600"

From old to new, of 4 nodes: 1 failed, 3 changed, 0 unchanged
"#;
    assert_eq!(changes, expected);
    let page = sandbox.read("page.html");
    assert!(page.contains("port <mark>&lt;b&gt;"));
    assert!(!page.contains("<d>"));
    assert_eq!(page.matches("<script>").count(), 1);
    sandbox
        .run_line(&format!("{DIFF} --nodes ^[ab]$"))
        .says(2, &["2 changes on 2 nodes: a, b"]);
}

#[test]
#[ignore = "needs chromium"]
fn the_page_is_searched_in_a_browser() {
    let sandbox = grouped_fleet();
    sandbox.run_line(&format!("{DIFF} --html page.html"));
    let table = [
        ("port", 1),
        ("b", 2),
        ("c", 1),
        ("c+mode", 0),
        ("FILE", 2),
        ("%3Cd%3E", 1),
    ];
    for (search, shown) in table {
        let mut browser = sandbox.tool("chromium");
        browser.args([
            "--headless",
            "--no-sandbox",
            "--disable-background-networking",
            "--dump-dom",
        ]);
        browser.arg(format!(
            "--user-data-dir={}",
            sandbox.path("profile").display()
        ));
        browser.arg(format!(
            "file://{}#search={search}",
            sandbox.path("page.html").display()
        ));
        sandbox
            .finish(&mut browser)
            .says(0, &[&format!(">{shown} of 3 shown<")]);
    }
}

#[test]
fn revisions_are_compiled_with_their_submodules_and_the_ignored_modules() {
    let sandbox = Sandbox::new(&[
        (
            "repo/env/environment.conf",
            "modulepath = site:modules\nconfig_version = /bin/false",
        ),
        (
            "repo/env/manifests/site.pp",
            "notify { 'n': message => [lookup(n), file('own/f'), file('forge/f'), \
             file('sub/f')].join }",
        ),
        ("repo/env/data/common.yaml", "n: 1"),
        ("repo/env/site/own/files/f", "a"),
        ("repo/env/site/sub/files/f", "x"),
        ("repo/env/modules/forge/files/f", "-"),
        ("repo/.gitignore", "/env/modules"),
        ("repo/.gitattributes", "env/site/** export-ignore"),
        (
            "etc/hiera.yaml",
            "version: 5\nhierarchy: [{name: a, datadir: ROOT/repo/env/data, path: common.yaml}]",
        ),
        ("facts/a.json", "{}"),
    ]);
    let git = |folder: &str, line: &str| {
        let mut git = sandbox.tool("git");
        git.args(words("-c user.name=t -c user.email=t@example.test -C"))
            .arg(folder)
            .args(words(line));
        sandbox
            .finish(git.env("GIT_CONFIG_GLOBAL", "/dev/null"))
            .ok()
    };
    let commit = || {
        for folder in ["repo/env/site/sub", "repo"] {
            git(folder, "init -q");
            git(folder, "add -A");
            git(folder, "commit -qm m");
        }
    };
    commit();
    sandbox.write("repo/env/data/common.yaml", "n: 2");
    sandbox.write("repo/env/site/sub/files/f", "y");
    commit();
    sandbox.write("repo/env/site/own/files/f", "b");
    let diff = |folder: &str, line: &str| {
        let line = format!("diff --facts ROOT/facts --confdir ROOT/etc --format json {line}");
        let mut command = sandbox.program("bunraku", &words(&line));
        sandbox.finish(command.current_dir(sandbox.path(folder)))
    };
    assert_eq!(
        changes(&diff("repo/env/site/own", "--from HEAD")),
        "changed; changed Notify[n] message 2a-y 2b-y"
    );
    assert_eq!(
        changes(&diff("repo/env", "--from HEAD~ --to HEAD")),
        "changed; changed Notify[n] message 1a-x 2a-y"
    );
    assert_eq!(
        changes(&diff("", "--from HEAD~ --to repo/env")),
        "changed; changed Notify[n] message 1a-x 2b-y"
    );
    diff("repo/env", "--from --help").says(1, &["'--help' is neither a folder nor a git revision"]);
    assert_eq!(git("repo", "status --short"), " M env/site/own/files/f\n");
}

#[test]
fn mistakes_in_the_arguments_are_named() {
    let sandbox = two_versions(
        "",
        "",
        &[
            ("twice/a.json", "{}"),
            ("twice/a.yaml", "{}"),
            ("facts/bad.json", "{"),
        ],
    );
    sandbox
        .run_line(DIFF)
        .says(1, &["Failure on 1 node: bad", "bad.json", "1 unchanged"]);
    sandbox
        .run_line(&format!("{DIFF} --nodes zzz"))
        .says(1, &["no node's name matches /zzz/"]);
    sandbox
        .run_line("diff --from old --to new --facts twice")
        .says(1, &["two files of facts"]);
    sandbox
        .run_line("diff --from old --to new --facts old")
        .says(1, &["old has no facts"]);
    sandbox
        .run_line("diff --from odl --to new --facts facts")
        .says(1, &["'odl' is neither"]);
    sandbox
        .run_line("diff --from twice --to new --facts facts")
        .says(1, &["twice has no main manifest"]);
}
