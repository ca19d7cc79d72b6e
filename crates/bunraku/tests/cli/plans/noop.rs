//! `plan run --noop`.

use super::{project, run};

#[test]
fn only_what_supports_noop_runs() {
    let plan = "plan site {
        run_command('touch ROOT/changed', web)
        run_task('site::blunt', web1)
        write_file('a', 'ROOT/changed', web1)
        file::write('ROOT/changed', 'a')
        download_file('ROOT/inventory.yaml', 'kept', web1)
        ctrl::do_until() || { run_command('echo up', web2).first['stdout'] == \"up\\n\" }
        background() || { run_script('ROOT/tasks/blunt.sh', web2) }
        apply(web1, _noop => false) { file { 'ROOT/changed': content => '', noop => false } }
        return run_task('site::careful', web1, _noop => false).first.message
    }";
    let sandbox = project(&[
        ("plans/init.pp", plan),
        ("tasks/blunt.sh", "#!/bin/sh\ntouch ROOT/changed"),
        // As in Bolt, an empty file is no fault.
        ("tasks/blunt.json", ""),
        (
            "tasks/careful.sh",
            "#!/bin/sh\nprintf \"noop is $PT__noop\"",
        ),
        ("tasks/careful.json", r#"{"supports_noop": true}"#),
        ("downloads/kept/old", ""),
        (".rerun.json", "[]"),
    ]);
    let left_out = "Ran with --noop, and left out 7 steps:
  command 'touch ROOT/changed' on web1, web2
  task site::blunt on web1
  upload ROOT/changed on web1
  write ROOT/changed on this machine
  download ROOT/inventory.yaml on web1
  command 'echo up' on web2
  script ROOT/tasks/blunt.sh on web2
";
    let parts = [
        left_out,
        "noop is true",
        "File[ROOT/changed]/ensure",
        "(noop)",
    ];
    run(&sandbox, "plan run site --noop").says(0, &parts);
    assert!(!sandbox.path("changed").exists());
    assert!(sandbox.path("downloads/kept/old").exists());
    assert_eq!(sandbox.read(".rerun.json"), "[]");
}
