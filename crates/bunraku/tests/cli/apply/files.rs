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
          'ROOT/out/s': source => ['puppet:///unmounted/conf', 'puppet:///modules/m/missing', 'puppet:///modules/m/conf'] }",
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
        .says(4, &["no-such-group"]);
    assert_eq!(machine.read("out/f"), "new");
    assert_eq!(
        machine.events(),
        ["File[ROOT/out/f] content_changed:failure group_changed:failure"]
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

#[test]
fn a_link_points_at_its_target_however_it_is_declared() {
    let table = [
        "ensure => symlink, target => to",
        "ensure => link, target => to, links => follow",
        "target => [to, other]",
    ];
    for attributes in table {
        let machine = machine(&[("out/to", "x")]);
        machine.converge(&format!("file {{ 'ROOT/out/l': {attributes} }}"));
        let target = machine.path("out/l").read_link().unwrap();
        assert_eq!(target.to_str(), Some("to"), "{attributes}");
    }
}

#[test]
fn present_with_a_target_makes_the_link_in_its_second_run() {
    let machine = machine(&[("out/to", "x")]);
    let code = "file { 'ROOT/out/l': ensure => present, target => to, mode => '0600' }";
    machine.apply(code).says(2, &[]);
    assert_eq!(machine.read("out/l"), "");
    machine.converge(code);
    assert_eq!(machine.read("out/l"), "x");
}

#[test]
fn any_of_several_values_will_do() {
    let machine = machine(&[("out/f", "old")]);
    machine.set_mode("out/f", 0o640);
    std::os::unix::fs::symlink("f", machine.path("out/l")).unwrap();
    machine
        .apply(
            "file { 'ROOT/out/f': ensure => [directory, file], mode => ['0600', '0640'];
        'ROOT/out/l': target => [other, f]; 'ROOT/out/new': content => [first, last] }",
        )
        .says(2, &[]);
    assert_eq!(
        machine.events(),
        ["File[ROOT/out/new] file_created:success"]
    );
    assert_eq!(machine.read("out/new"), "last");
}

#[test]
fn a_source_that_is_not_there_fails_unless_the_checksum_is_met() {
    let machine = machine(&[("out/f", "old")]);
    std::os::unix::fs::symlink("nowhere", machine.path("broken")).unwrap();
    for source in ["[]", "'ROOT/broken'"] {
        let code = format!("file {{ 'ROOT/out/f': source => {source} }}");
        machine.apply(&code).says(4, &["source"]);
    }
    machine
        .apply("file { 'ROOT/out/f': source => 'ROOT/broken', checksum_value => sha256('old') }")
        .says(0, &[]);
    assert_eq!(machine.read("out/f"), "old");
}

#[test]
fn content_that_is_a_checksum_never_replaces_what_it_stands_for() {
    let machine = machine(&[("out/f", "hello\n")]);
    let hello = "{sha256}5891b5b522d5df086d0ff0b110fbd9d21bb4fc7163af34d08286a2e846f6be03";
    let code = format!("file {{ 'ROOT/out/f': content => '{hello}' }}");
    machine.apply(&code).says(0, &["is a checksum"]);
    assert_eq!(machine.read("out/f"), "hello\n");
    machine.write("out/f", "other");
    machine.apply(&code).says(2, &["is a checksum"]);
    assert_eq!(machine.read("out/f"), hello);
}

#[test]
fn a_bucket_is_local_unless_its_path_is_false() {
    let machine = machine(&[("out/f", "old")]);
    machine.converge(
        "filebucket { b: server => 'unused.test' } file { 'ROOT/out/f': content => new, backup => b }",
    );
    machine
        .run_line("filebucket --local list")
        .says(0, &["out/f"]);
}

#[test]
fn max_files_does_not_count_the_folder_itself() {
    let machine = machine(&[("out/a", "x"), ("out/b", "x")]);
    machine.converge("file { 'ROOT/out': recurse => true, purge => true, max_files => 2 }");
    assert_eq!(machine.tree(), "");
}

#[test]
fn tidy_keeps_its_relationships_and_an_empty_list_matches_nothing() {
    let machine = machine(&[("out/a", "x")]);
    machine
        .apply("tidy { 'ROOT/out': recurse => true, matches => [] }")
        .says(0, &[]);
    let marks = machine.converge(
        "tidy { 'ROOT/out': recurse => true, require => Exec[first], notify => Exec['mark told'] }
        exec { first: command => 'mark first', onlyif => 'test -e ROOT/out/a';
        'mark told': refreshonly => true }",
    );
    assert_eq!(marks, "first,told");
}

#[test]
fn a_backup_beside_a_link_keeps_what_it_led_to() {
    let machine = machine(&[("out/a b/d/sub/inner", "x"), ("out/a b/f", "old")]);
    for (target, link) in [("d", "out/a b/to-d"), ("f", "out/a b/to-f")] {
        std::os::unix::fs::symlink(target, machine.path(link)).unwrap();
    }
    machine.converge(
        "file { ['ROOT/out/a b/to-d', 'ROOT/out/a b/to-f']: content => new, backup => '.old',
        validate_cmd => 'grep -q new \"%\"' }",
    );
    assert_eq!(machine.read("out/a b/to-d.old/sub/inner"), "x");
    assert_eq!(machine.read("out/a b/to-f.old"), "old");
}

#[test]
fn a_dangling_link_that_replace_keeps_still_gets_its_target() {
    let machine = machine(&[("out/to", "")]);
    let link = machine.path("out/link");
    std::os::unix::fs::symlink("nowhere", &link).unwrap();
    machine.converge("file { 'ROOT/out/link': ensure => absent, replace => false, target => to }");
    assert_eq!(
        std::fs::read_link(link).unwrap(),
        std::path::Path::new("to")
    );
}
