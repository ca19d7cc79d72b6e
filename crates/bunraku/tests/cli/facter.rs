//! Core, external and custom facts.

use crate::sandbox::{Outcome, Sandbox, words};

fn facter(sandbox: &Sandbox, line: &str) -> Outcome {
    let line = format!("--external-dir ROOT/facts {line}");
    let mut facter = sandbox.program("facter", &words(&line));
    sandbox.finish(facter.env("FACTER_Kernel", "Mine"))
}

#[test]
fn queries_reach_core_legacy_and_external_facts() {
    let sandbox = Sandbox::new(&[
        ("facts/a.txt", "\u{feff}Rack=r=1\r\n\r\nowner=a\r\n"),
        ("facts/b.yaml", "owner: b\nsite: {z: [1, é], a: true}"),
        ("facts/c.sh", "#!/bin/sh\necho '{\"scripted\": 1}'"),
        ("facts/d.json", "{broken"),
        (
            "facter.conf",
            "facts { blocklist = [b.yaml, \"file system\", site] }",
        ),
    ]);
    let table = [
        ("rack", "r=1\n"),
        ("site.z.1", "é\n"),
        (
            "scripted owner kernel none",
            "kernel => Mine\nnone => \nowner => b\nscripted => 1\n",
        ),
        (
            "site",
            "{\n  a => true,\n  z => [\n    1,\n    \"é\"\n  ]\n}\n",
        ),
        ("-y site.z none", "none: \"\"\nsite.z:\n- 1\n- \"é\"\n"),
        (
            "-c facter.conf -j owner mountpoints",
            "{\n  \"mountpoints\": null,\n  \"owner\": \"a\"\n}\n",
        ),
    ];
    for (line, expected) in table {
        assert_eq!(facter(&sandbox, line).ok(), expected, "{line}");
    }
    assert_eq!(
        facter(&sandbox, "osfamily").ok(),
        facter(&sandbox, "os.family").ok()
    );
    assert!(!facter(&sandbox, "--json").ok().contains("osfamily"));
    facter(&sandbox, "--strict none").says(1, &["'none'", "d.json"]);
}

#[test]
fn no_code_runs_from_a_folder_that_everyone_may_write() {
    let sandbox = Sandbox::new(&[
        ("facts/a.sh", "#!/bin/sh\ntouch ROOT/ran"),
        ("facts/a.rb", "File.write('ROOT/ran', '')"),
        ("facts/data.txt", "a=1"),
    ]);
    sandbox.set_mode("facts", 0o777);
    facter(&sandbox, "--custom-dir ROOT/facts a").says(
        0,
        &[
            "1\n",
            "refusing to run ROOT/facts/a.sh",
            "refusing to run ROOT/facts/a.rb",
        ],
    );
    assert!(!sandbox.path("ran").exists());
}

const CUSTOM: &str = r#"
Facter.add(:dies) { setcode { Process.kill('KILL', Process.pid) } }
Facter.add(:raises) { setcode { raise 'broken' } }
Facter.add(:hangs) { setcode 'sleep 100' }
Facter.add(:shell) { setcode 'echo " a " | tr a A' }
Facter.add(:weighted) { setcode { 'light' } }
Facter.add(:weighted) do
  confine(:os) { |os| os.key?('name') }
  setcode { [:heavy, Facter.value('chunks.a.1')] }
end
Facter.add(:weighted) { confine kernel: %w[windows], shell: 'a'; setcode { 'unsuitable' } }
Facter.add(:chunks, type: :aggregate) do
  chunk(:b, require: :a) { |a| { a: [a[:a][0] + 1] } }
  chunk(:a) { { a: [1] } }
end
Facter.add(:facterversion) { setcode { 'too light' } }
Facter.add(:timezone) { has_weight 1; setcode { 'mine' } }
Facter.add(:external) { has_weight 100; setcode { 'too light' } }
"#;

#[test]
fn custom_facts_resolve_and_a_bad_one_spoils_no_other() {
    let sandbox = Sandbox::new(&[
        ("modules/m/lib/facter/a.rb", "this is ( not Ruby"),
        ("modules/m/lib/facter/b.rb", CUSTOM),
        ("modules/m/facts.d/a.txt", "external=wins"),
    ]);
    let show = "facts show shell weighted facterversion timezone external --render-as json";
    let values = concat!(
        r#"{"external":"wins","facterversion":"4.10.0","shell":"A","#,
        r#""timezone":"mine","weighted":["heavy",2]}"#
    );
    let outcome = sandbox.run_line(&format!("{show} --fact_timeout 3"));
    outcome.says(
        0,
        &[
            values,
            "cannot load ROOT/modules/m/lib/facter/a.rb",
            "fact dies",
            "fact hangs",
            "b.rb:3",
        ],
    );
    sandbox
        .run_line(&format!("{show} --ruby_path /none"))
        .says(0, &["the custom facts of m can't be gathered"]);
    sandbox.write("site.pp", "file { 'ROOT/made': ensure => file }");
    sandbox
        .run_line("apply --modulepath ROOT/modules --ruby_path /none site.pp")
        .says(1, &["install Ruby 2.7 or later"]);
    assert!(!sandbox.path("made").exists());
}
