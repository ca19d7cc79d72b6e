//! The types that edit a file: `concat`, `file_line`, `ini_setting` and `augeas`. Each result is
//! that of Puppet 8.10 with the real module.

use super::stand_ins::machine_with_stand_ins;
use crate::sandbox::Sandbox;

/// `$f` in the code is the file.
struct Edit {
    before: Option<&'static str>,
    code: &'static str,
    after: &'static str,
}

fn machine_with_file(content: Option<&str>) -> Sandbox {
    let machine = machine_with_stand_ins(&[("part", "from a file\n")]);
    if let Some(content) = content {
        machine.write("out/file", content);
    }
    machine
}

fn manifest(code: &str) -> String {
    format!("$f = 'ROOT/out/file' {code}")
}

/// Noop changes nothing, a run makes the change, and the next has nothing to do.
#[track_caller]
fn check(edit: Edit) {
    let machine = machine_with_file(edit.before);
    let manifest = manifest(edit.code);
    machine
        .apply_with(&["--noop"], &manifest)
        .says(0, &["noop"]);
    let after_noop = std::fs::read_to_string(machine.path("out/file")).ok();
    assert_eq!(after_noop.as_deref(), edit.before);
    machine.converge(&manifest);
    assert_eq!(machine.read("out/file"), edit.after);
}

#[test]
fn concat_joins_its_fragments_in_order() {
    check(Edit {
        before: None,
        code: r#"concat_file { $f: }
            concat_fragment {
              b: target => $f, order => '10', content => "ten\n";
              a: target => $f, order => '10', content => "also ten\n";
              c: target => $f, order => '9', content => "nine\n";
            }"#,
        after: "nine\nalso ten\nten\n",
    });
    check(Edit {
        before: None,
        code: "concat_file { $f: order => alpha, ensure_newline => true }
            concat_fragment {
              a: target => $f, order => '9', content => nine;
              b: target => $f, order => '10', content => ten;
            }",
        after: "ten\nnine\n",
    });
    check(Edit {
        before: Some("old\n"),
        code: r#"concat_file { joined: path => $f, tag => parts }
            concat_fragment {
              a: target => joined, order => 1, content => "by title\n";
              b: target => elsewhere, tag => parts, order => 2, content => "by tag\n";
              c: target => $f, order => 3, source => ['ROOT/missing', 'ROOT/part'];
            }"#,
        after: "by title\nby tag\nfrom a file\n",
    });
    check(Edit {
        before: None,
        code: r#"concat_file { $f: format => json }
            concat_fragment {
              a: target => $f, content => '{"one": {"a": 1}}';
              b: target => $f, content => '{"one": {"b": 2}, "two": [2]}';
            }"#,
        after: "{\"one\":{\"a\":1,\"b\":2},\"two\":[2]}",
    });
}

#[test]
fn file_line_changes_only_its_lines() {
    check(Edit {
        before: Some("a=1"),
        code: "file_line { l: path => $f, line => 'b=2' }",
        after: "a=1\nb=2\n",
    });
    check(Edit {
        before: Some("a=1\nb=1\nc=1\n"),
        code: "file_line { l: path => $f, line => 'b=2', match => '^b=' }",
        after: "a=1\nb=2\nc=1\n",
    });
    check(Edit {
        before: Some("b=1\n# b=3\nb=4\n"),
        code: "file_line { l: path => $f, line => 'b=2', match => '^b=', multiple => true }",
        after: "b=2\n# b=3\nb=2\n",
    });
    check(Edit {
        before: Some("[a]\n[b]\n"),
        code: r#"file_line { l: path => $f, line => 'x=1', after => '^\[a\]' }"#,
        after: "[a]\nx=1\n[b]\n",
    });
    check(Edit {
        before: Some("a=1\nb=1\nb=2\n"),
        code: "file_line { l:
              path => $f, ensure => absent, match => '^b=',
              match_for_absence => true, multiple => true,
            }",
        after: "a=1\n",
    });
}

#[test]
fn ini_setting_keeps_the_layout_of_its_file() {
    check(Edit {
        before: Some("[main]\n# why\nport=1\n\n[other]\nport=1\n"),
        code: "ini_setting { s: path => $f, section => main, setting => port, value => 2 }",
        after: "[main]\n# why\nport=2\n\n[other]\nport=1\n",
    });
    check(Edit {
        before: Some("[main]\n  a = 1\n\n[other]\n"),
        code: "ini_setting { s: path => $f, section => main, setting => b, value => 2 }",
        after: "[main]\n  a = 1\n  b = 2\n\n[other]\n",
    });
    check(Edit {
        before: Some("[main]\n# port = 1\na = 1\n"),
        code: "ini_setting { s: path => $f, section => main, setting => port, value => 2 }",
        after: "[main]\n# port = 1\nport = 2\na = 1\n",
    });
    check(Edit {
        before: Some("[main]\na = 1\n"),
        code: "ini_setting {
              s: path => $f, section => new, setting => b, value => 2, key_val_separator => ': ';
              t: path => $f, setting => global, value => 3;
            }",
        after: "global = 3\n\n[main]\na = 1\n\n[new]\nb: 2\n",
    });
    check(Edit {
        before: Some("[main]\na = 1\nb = 2\n"),
        code: "ini_setting { s: path => $f, section => main, setting => a, ensure => absent }",
        after: "[main]\nb = 2\n",
    });
}

#[test]
fn augeas_changes_a_file_through_its_lens() {
    check(Edit {
        before: Some("# why\nA=1\nB=2\n"),
        code: "augeas { a:
              incl => $f, lens => 'Shellvars.lns', changes => ['set A 5', 'rm B', 'set C x'],
            }",
        after: "# why\nA=5\nC=x\n",
    });
    check(Edit {
        before: Some("127.0.0.1 localhost\n"),
        code: r#"augeas { a:
              incl    => $f,
              lens    => 'Hosts.lns',
              changes => ['set 01/ipaddr 192.0.2.1', 'set 01/canonical web', 'set 01/alias[1] www'],
              onlyif  => 'match *[canonical = "web"] size == 0',
            }"#,
        after: "127.0.0.1 localhost\n192.0.2.1\tweb www\n",
    });
    check(Edit {
        before: Some("A=1\nC=3\n"),
        code: "augeas { a:
              incl    => $f,
              lens    => 'Shellvars.lns',
              changes => ['ins B after A', 'set B 2'],
              onlyif  => 'get B != 2',
            }",
        after: "A=1\nB=2\nC=3\n",
    });
}

#[test]
fn an_edit_that_cannot_be_made_leaves_the_file() {
    let table = [
        (
            "b=1\nb=3\n",
            "file_line { l: path => $f, line => 'b=2', match => '^b=' }",
            "^b=",
        ),
        (
            "127.0.0.1\n",
            "augeas { a: incl => $f, lens => 'Hosts.lns', changes => 'set 1/canonical web' }",
            "Augeas[a]",
        ),
        (
            "old\n",
            "concat_file { $f: } concat_fragment { a: target => $f, source => 'ROOT/missing' }",
            "ROOT/missing",
        ),
    ];
    for (content, code, cause) in table {
        let machine = machine_with_file(Some(content));
        machine.apply(&manifest(code)).says(4, &[cause]);
        assert_eq!(machine.read("out/file"), content);
    }
}

#[test]
fn concat_streams_a_large_source() {
    let large = "x".repeat(3 << 20);
    let machine = machine_with_file(Some("old\n"));
    machine.write("large", &large);
    machine.converge(&manifest(
        "concat_file { $f: ensure_newline => true, backup => puppet }
        concat_fragment { a: target => $f, source => 'ROOT/large'; b: target => $f, content => end }",
    ));
    assert!(machine.read("out/file") == format!("{large}\nend\n"));
}

#[test]
fn a_line_may_be_matched_by_a_regexp() {
    check(Edit {
        before: Some("a=1\n"),
        code: "file_line { l: path => $f, line => 'a=2', match => /^a/ }",
        after: "a=2\n",
    });
}

#[test]
fn a_line_with_line_breaks_is_added_once() {
    check(Edit {
        before: Some("a\n"),
        code: r#"file_line { l: path => $f, line => "b\nc" }"#,
        after: "a\nb\nc\n",
    });
}

#[test]
fn augeas_leaves_out_a_set_that_it_refuses_as_puppet_does() {
    check(Edit {
        before: Some("192.0.2.1 files a b\n"),
        code: "augeas { a:
              incl    => $f,
              lens    => 'Hosts.lns',
              changes => ['set 1/alias ambiguous', 'set 1/canonical nas'],
              onlyif  => 'match 1/alias size==2',
            }",
        after: "192.0.2.1 nas a b\n",
    });
}

#[test]
fn a_failure_of_augeas_shows_no_secret() {
    for changes in ["'set A \"two words\"'", "Sensitive(['rm A[CANARY]]'])"] {
        let machine = machine_with_file(Some("PASSWORD=CANARY\n"));
        let code =
            format!("augeas {{ a: incl => $f, lens => 'Shellvars.lns', changes => {changes} }}");
        let outcome = machine.apply(&manifest(&code));
        assert_eq!(outcome.status, 4, "{outcome:?}");
        assert!(!format!("{outcome:?}").contains("CANARY"), "{outcome:?}");
    }
}
