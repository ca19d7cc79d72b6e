//! `policy new`, `policy show` and `policy apply`.

use serde_json::json;

use super::{data, project, run};

#[test]
fn a_new_policy_is_listed_and_replaces_nothing() {
    let sandbox = project(&[("bolt-project.yaml", "name: site # ours\n")]);
    let kind = |line| data(&sandbox, line)["kind"].take();
    assert_eq!(kind("policy show"), "bolt/no-policies-error");
    run(&sandbox, "policy new site::web::tls").ok();
    run(&sandbox, "policy new site").ok();
    assert_eq!(kind("policy new site"), "bolt/existing-policy-error");
    assert_eq!(kind("policy new other::a"), "bolt/validation-error");
    assert_eq!(kind("policy new site::../a"), "bolt/validation-error");
    assert_eq!(
        sandbox.read("bolt-project.yaml"),
        "name: site # ours\npolicies:\n  - site::web::tls\n  - site\n"
    );
    assert_eq!(
        sandbox.read("manifests/web/tls.pp"),
        "class site::web::tls {\n\n}\n"
    );
    assert_eq!(
        data(&sandbox, "policy show")["policies"],
        json!(["site::web::tls", "site"])
    );
}

#[test]
fn only_listed_classes_are_applied() {
    let class = |name| format!("class site::{name} {{ file {{ 'ROOT/{name}': content => x }} }}");
    let sandbox = project(&[
        (
            "bolt-project.yaml",
            "name: site\npolicies: ['site::{a,d}*']",
        ),
        ("manifests/a.pp", &class("a")),
        ("manifests/b.pp", &class("b")),
        ("manifests/d.pp", "define site::d {}"),
    ]);
    for (names, kind) in [
        ("site::a,site::b", "bolt/unavailable-policy-error"),
        ("site::a,site::d", "bolt/unloadable-policy-error"),
        ("site::a']", "bolt/unloadable-policy-error"),
    ] {
        let answer = data(&sandbox, &format!("policy apply {names} -t web1"));
        assert_eq!(answer["kind"], kind, "{names}");
    }
    run(&sandbox, "policy apply site::a -t web1 --noop").says(0, &["noop: 1"]);
    assert!(!sandbox.path("a").exists());
    run(&sandbox, "policy apply site::a -t web1").says(0, &["changed: 1"]);
    assert_eq!(sandbox.read("a"), "x");
}
