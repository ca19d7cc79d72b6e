//! `resource`, `describe` and `apply --catalog`.

use super::machine;

#[test]
fn resource_changes_one_thing_and_prints_a_manifest() {
    let machine = machine(&[]);
    let printed = machine
        .run_line("resource file ROOT/out/f ensure=file mode=0600")
        .ok();
    assert!(
        printed.starts_with("file { 'ROOT/out/f':\n  ensure   => 'file',\n"),
        "{printed}"
    );
    assert!(printed.contains("mode     => '0600',"), "{printed}");
    machine
        .run_line("resource file ROOT/out/none --to_yaml")
        .says(0, &["ensure: absent"]);
    machine
        .run_line("resource --fail file ROOT/out/no/folder ensure=file")
        .says(1, &["does not exist"]);
    machine.run_line("resource file").says(1, &["name one"]);
}

#[test]
fn describe_shows_attributes_and_suggests_a_type() {
    let machine = machine(&[]);
    machine
        .run_line("describe exec")
        .says(0, &["(namevar)", "refreshonly", "Providers: posix, shell"]);
    machine.run_line("describe --list").says(0, &["yumrepo"]);
    machine
        .run_line("describe servce")
        .says(1, &["did you mean 'service'"]);
}

#[test]
fn a_static_catalog_needs_no_request_for_metadata() {
    let catalog = r#"{"resources": [{"type": "File", "title": "ROOT/out/l",
        "kind": "compilable_type", "parameters": {"source": "puppet:///modules/absent/l"}}],
      "metadata": {"ROOT/out/l": {"path": "/x", "type": "link", "destination": "there",
        "source": "puppet:///modules/absent/l"}}}"#;
    let machine = machine(&[("catalog.json", catalog), ("half.json", &catalog[..90])]);
    machine
        .run_line("apply --catalog half.json")
        .says(1, &["half.json"]);
    machine.run_line("apply --catalog catalog.json").ok();
    assert_eq!(
        machine.path("out/l").read_link().unwrap().to_str(),
        Some("there")
    );
}
