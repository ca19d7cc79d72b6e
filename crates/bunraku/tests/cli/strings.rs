//! `strings generate` and `docs`. What the documents hold is tested beside the code that writes
//! them.

use crate::sandbox::{Sandbox, words};

const CLASS: (&str, &str) = (
    "relay/manifests/init.pp",
    "# @summary Runs the relay.\r\nclass relay { }\r\n",
);

#[test]
fn each_format_has_its_usual_place() {
    let sandbox = Sandbox::new(&[CLASS, ("relay/types/port.pp", "type Relay::Port = Integer")]);
    let inside = |line: &str| {
        let mut puppet = sandbox.program("puppet", &words(line));
        sandbox.finish(puppet.current_dir(sandbox.path("relay")))
    };
    inside("strings generate --format markdown").ok();
    let markdown = sandbox.read("relay/REFERENCE.md");
    assert!(markdown.contains("* [`relay`](#relay): Runs the relay.\n"));
    inside("strings").ok();
    let page = sandbox.read("relay/doc/puppet_data_type_aliases/Relay_3A_3APort.html");
    assert!(page.contains("<h1>Relay::Port</h1>"));
    let chosen = inside("strings generate --format JSON manifests/*.pp").ok();
    assert!(chosen.contains("Runs the relay."), "{chosen}");
    assert!(!chosen.contains("Relay::Port"), "{chosen}");
    sandbox
        .run_line("docs relay --format json --out new/folder/a.json")
        .ok();
    let json = sandbox.read("new/folder/a.json");
    assert!(json.contains("\"file\": \"types/port.pp\""));
}

#[test]
fn what_cannot_be_read_is_named() {
    let sandbox = Sandbox::new(&[CLASS, ("relay/manifests/bad.pp", "class relay::bad (")]);
    sandbox
        .run_line("docs relay --format markdown --out -")
        .says(1, &["manifests/bad.pp:1", "left out", "Runs the relay."]);
    sandbox
        .run_line("docs relay manifest/*.pp")
        .says(1, &["no file matches 'manifest/*.pp'"]);
    sandbox.run_line("docs").says(1, &["nothing to document"]);
    sandbox
        .run_line("strings server")
        .says(1, &["not supported"]);
}

#[test]
fn a_control_repository_has_a_reference_of_its_own_modules() {
    let sandbox = Sandbox::new(&[
        (
            "control/environment.conf",
            "modulepath = own:modules:$basemodulepath",
        ),
        ("control/Puppetfile", "mod 'a-far'"),
        ("control/manifests/site.pp", "include role"),
        ("control/own/role/manifests/init.pp", "class role { }"),
        ("control/own/role/tasks/drain.json", "{}"),
        ("control/modules/far/manifests/init.pp", "class far { }"),
        ("modules/base/manifests/init.pp", "class base { }"),
    ]);
    let json = sandbox.run_line("docs control --format json").ok();
    assert!(
        json.contains("\"file\": \"own/role/manifests/init.pp\""),
        "{json}"
    );
    assert!(json.contains("\"name\": \"role::drain\""), "{json}");
    assert!(!json.contains("far") && !json.contains("base"), "{json}");
}
