//! The types `file` and `tidy`.

use super::machine;

#[test]
fn files_folders_and_links_converge() {
    let machine = machine(&[
        ("out/was-file", "x"),
        ("out/gone/inner", "x"),
        ("modules/m/files/conf", "shipped"),
    ]);
    machine.converge(
        "file { 'ROOT/out/d/f': content => text, mode => 'u=rw,go='; \
         'ROOT/out/d': ensure => directory, mode => '0640';
          'ROOT/out/was-file': ensure => link, target => 'd/f'; \
            'ROOT/out/gone': ensure => absent, force => true;
          'ROOT/out/s': source => ['puppet:///modules/m/missing', 'puppet:///modules/m/conf'] }",
    );
    assert_eq!(machine.tree(), "d/ d/f s was-file@");
    assert_eq!(machine.read("out/was-file"), "text");
    assert_eq!(machine.read("out/s"), "shipped");
    assert_eq!(machine.mode("out/d"), 0o750);
    assert_eq!(machine.mode("out/d/f"), 0o600);
}

#[test]
fn a_tree_is_copied_and_purged_around_what_is_declared() {
    let files = [
        "modules/m/files/t/a",
        "modules/m/files/t/sub/b",
        "out/t/stray",
        "out/t/x.keep",
        "out/t/old/deep",
        "out/t/own/inner",
    ];
    let machine = machine(&files.map(|name| (name, "x")));
    let marks = machine.converge(
        "file { 'ROOT/out/t': source => 'puppet:///modules/m/t', recurse => true, purge => true, \
         force => true, ignore => '*.keep' }
         ~> exec { 'test -f ROOT/out/t/sub/b && mark complete': refreshonly => true }
         file { 'ROOT/out/t/own': ensure => directory }",
    );
    assert_eq!(
        machine.tree(),
        "t/ t/a t/own/ t/own/inner t/sub/ t/sub/b t/x.keep"
    );
    assert_eq!(marks, "complete");
}

#[test]
fn a_change_that_fails_leaves_the_old_file_and_nothing_else() {
    let table = [
        (
            "content => new, validate_cmd => 'grep -q valid %'",
            "validate_cmd refused",
        ),
        (
            "source => 'ROOT/site.pp', checksum_value => sha256('other')",
            "checksum",
        ),
        ("source => 'puppet:///modules/m/none'", "no such source"),
        ("source => 'puppet:///modules/m/../../../site.pp'", "'..'"),
    ];
    for (attributes, cause) in table {
        let machine = machine(&[("out/a b'c", "old")]);
        machine
            .apply(&format!("file {{ \"ROOT/out/a b'c\": {attributes} }}"))
            .says(4, &[cause]);
        assert_eq!(machine.tree(), "a b'c", "{attributes}");
        assert_eq!(machine.read("out/a b'c"), "old", "{attributes}");
    }
}

#[test]
fn content_is_written_though_the_owner_is_unknown() {
    let machine = machine(&[("out/f", "old")]);
    machine
        .apply("file { 'ROOT/out/f': content => new, group => 'no-such-group' }")
        .says(6, &["no-such-group"]);
    assert_eq!(
        machine.events(),
        ["File[ROOT/out/f] content_changed:success group_changed:failure"]
    );
}

#[test]
fn a_diff_is_shown_and_the_old_content_is_kept() {
    let machine = machine(&[("out/a", "old a\n"), ("out/b", "old b\n")]);
    let code = "file { 'ROOT/out/a': content => \"new\\n\", backup => '.orig'; \
        'ROOT/out/b': ensure => absent, backup => puppet }";
    machine
        .apply_with(&["--show_diff"], code)
        .says(2, &["-old a\n+new"]);
    assert_eq!(machine.read("out/a.orig"), "old a\n");
    let listing = machine.run_line("filebucket --local list").ok();
    let digest = listing.split(' ').next().unwrap();
    machine
        .run_line(&format!("filebucket --local restore ROOT/out/b {digest}"))
        .ok();
    assert_eq!(machine.read("out/b"), "old b\n");
}

#[test]
fn tidy_removes_only_what_it_selects() {
    let files = [
        "out/a.log",
        "out/managed.log",
        "out/keep.txt",
        "out/d.log/inner.txt",
        "out/e.log/b.log",
    ];
    let machine = machine(&files.map(|name| (name, "x")));
    machine.converge(
        "tidy { 'ROOT/out': recurse => true, matches => '*.log', rmdirs => true } \
         file { 'ROOT/out/managed.log': }",
    );
    assert_eq!(
        machine.tree(),
        "d.log/ d.log/inner.txt keep.txt managed.log"
    );
}
