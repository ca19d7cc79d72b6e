//! `next`, `break` and `return` on their way out through Ruby, Hiera and templates.

use crate::language::{compile, resources};

const FILES: [(&str, &str); 5] = [
    (
        "modules/m/lib/puppet/functions/yields.rb",
        "Puppet::Functions.create_function(:yields) do
           dispatch(:run) { block_param }
           def run = yield
         end",
    ),
    (
        "modules/m/lib/puppet/functions/rescues.rb",
        "Puppet::Functions.create_function(:rescues) do
           dispatch(:run) { block_param }
           def run
             yield
           rescue StandardError => e
             e.class.name
           end
         end",
    ),
    (
        "modules/m/functions/backend.pp",
        "function m::backend($key, $options, $context) {
           if $key == 'stop' { break() } else { $context.not_found }
         }",
    ),
    (
        "etc/hiera.yaml",
        "version: 5\nhierarchy: [{name: a, lookup_key: 'm::backend'}]",
    ),
    ("modules/m/manifests/init.pp", "class m { break() }"),
];

fn value_of(body: &str) -> String {
    let code = format!("function f() {{ {body} }} notify {{ String(f()): }}");
    resources(compile(&code, &FILES, ""))
}

#[test]
fn break_ends_the_loop_through_whatever_stands_between() {
    for step in [
        "yields() || { break() }",
        "lookup('stop')",
        "inline_epp('<% break() %>')",
        "inline_template('<% scope.call_function(\"break\", []) %>')",
        "inline_template('<% URI.name; scope.call_function(\"break\", []) %>')",
    ] {
        let body = format!("[1, 2, 3].map |$n| {{ if $n == 2 {{ {step} }} $n }}");
        assert_eq!(value_of(&body), "Notify[[1]]", "{step}");
    }
    assert_eq!(
        value_of("[1].map |$n| { include m }"),
        "Class[M] Notify[[]]"
    );
}

#[test]
fn return_ends_the_function_through_a_lambda() {
    assert_eq!(value_of("yields() || { return(1) } 2"), "Notify[1]");
    assert_eq!(
        value_of("[2, 1].sort |$a, $b| { return(1) } 2"),
        "Notify[1]"
    );
}

#[test]
fn an_exit_that_ruby_rescues_goes_no_further() {
    assert_eq!(
        value_of("[1, 2].map |$n| { rescues() || { break() } }.join(' ')"),
        "Notify[StopIteration StopIteration]"
    );
    let code = "function f() { rescues() || { return(1) } fail('after') } f()";
    compile(code, &FILES, "").says(1, &["after"]);
}

#[test]
fn an_exit_that_nothing_takes_is_an_error_at_its_place() {
    compile("lookup('stop')", &FILES, "").says(1, &["break() is not inside", "backend.pp:2"]);
}
