use crate::sandbox::Sandbox;

#[test]
fn the_list_names_versions_and_unmet_needs() {
    let web =
        r#"{"name": "a-web", "version": "1.2.3", "dependencies": [{"name": "a/db", "version_requirement": "2.x"}]}"#;
    let sandbox = Sandbox::new(&[
        ("modules/web/metadata.json", web),
        ("modules/db/metadata.json", r#"{"name": "a-db", "version": "1.0.0"}"#),
        ("modules/bare/manifests/init.pp", ""),
    ]);
    let list = "ROOT/modules\n├── bare (???)\n├── a-db (v1.0.0)\n└── a-web (v1.2.3)\n    └── a-db (v1.0.0)\n";
    sandbox.run_line("module list --tree").says(0, &[list, "needs a-db (2.x), but a-db (v1.0.0) is installed"]);
}
