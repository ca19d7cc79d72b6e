//! `run_container`, through a fake `docker`.

use serde_json::json;

use super::{fake, project, result_of, run};
use crate::sandbox::Sandbox;

/// Its `docker` prints each argument in brackets, and fails for the image `bad`.
fn with_docker() -> Sandbox {
    let sandbox = project(&[]);
    let code = "[ $2 != bad ] || { echo broken >&2; exit 3; }\nprintf '[%s]' \"$@\"";
    fake(&sandbox, "docker", code);
    sandbox
}

#[test]
fn options_become_the_arguments_of_docker() {
    let sandbox = with_docker();
    let body = r#"$r = run_container('img', env_vars => {'A' => 'x y', 'B' => [1]}, rm => true,
          volumes => {'ROOT/new/v' => '/v'}, ports => {80 => 8080}, workdir => '/w',
          cmd => 'echo #a "b \"c\d" e\ f"" ""')
        return [$r.stdout, $r['exit_code'], $r.status, $r =~ ContainerResult, $r =~ Result]"#;
    let words = "[run][--env][A=x y][--env][B=[1]][-v][ROOT/new/v:/v][-p][80:8080][--rm][-w][/w]\
                 [img][echo][#a][b \"c\\d][e f][]";
    assert_eq!(
        result_of(&sandbox, body),
        json!([words, 0, "success", true, false])
    );
    assert!(sandbox.path("new/v").is_dir());
}

#[test]
fn a_container_that_fails_fails_the_plan_unless_that_is_caught() {
    let sandbox = with_docker();
    let body = "$r = run_container(bad, _catch_errors => true)
        $e = catch_errors() || { run_container(bad) }
        return [$r.ok, $r.error.kind, $r.error.details['exit_code'], $e.kind, $e.details['object']]";
    let kinds = ["puppetlabs.tasks/container-error", "bolt/container-failure"];
    assert_eq!(
        result_of(&sandbox, body),
        json!([false, kinds[0], 3, kinds[1], "bad"])
    );
    sandbox.write("plans/init.pp", "plan site { run_container(bad) }");
    run(&sandbox, "plan run site").says(1, &["exit code 3: broken", "init.pp:1"]);
}

#[test]
fn nothing_runs_with_bad_options_or_under_noop() {
    let sandbox = with_docker();
    for (arguments, cause) in [
        ("i, ports => {'80' => 80}", "must be integers"),
        ("i, volumes => []", "must be a Hash"),
        ("i, cmd => ['ls']", "must be a String"),
        ("i, cmd => 'a \"b'", "is not closed"),
        ("i, env_vars => {'A' => [Sensitive('x')]}", "is Sensitive"),
        ("'--privileged'", "not a valid name"),
    ] {
        let plan = format!("plan site {{ run_container({arguments}) }}");
        sandbox.write("plans/init.pp", &plan);
        run(&sandbox, "plan run site").says(1, &[cause]);
    }
    let plan = "plan site { run_container(i, volumes => {'ROOT/v' => '/v'}, port => 1) }";
    sandbox.write("plans/init.pp", plan);
    let parts = [
        "Left out: container i",
        "'port' of run_container has no effect",
    ];
    run(&sandbox, "plan run site --noop").says(0, &parts);
    assert!(!sandbox.path("calls").exists() && !sandbox.path("v").exists());
}

#[test]
fn output_that_is_not_utf8_keeps_its_bytes() {
    let sandbox = project(&[]);
    fake(&sandbox, "docker", r"printf 'a\377'");
    let body = "$both = [run_container(i).stdout, run_command('docker', web1).first['stdout']]
        write_file($both[1], 'ROOT/copy', web1)
        return $both";
    assert_eq!(result_of(&sandbox, body), json!([r"a\xFF", r"a\xFF"]));
    assert_eq!(std::fs::read(sandbox.path("copy")).unwrap(), b"a\xff");
}
