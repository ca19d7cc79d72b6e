//! When an ERB template runs in process, and when in Ruby.

use crate::sandbox::{Outcome, Sandbox};

fn compile(template: &str, flags: &str) -> Outcome {
    let sandbox = Sandbox::new(&[
        (
            "environments/production/manifests/site.pp",
            "$ports = [443, 80]\nnotify { template('m/a.erb'): }",
        ),
        ("modules/m/templates/a.erb", template),
        ("facts.yaml", "role: web"),
    ]);
    sandbox.run_line(&format!(
        "catalog compile other --facts facts.yaml --render-as json{flags}"
    ))
}

#[test]
fn a_common_template_needs_no_ruby() {
    compile(
        "<%= @role %>:<%= @ports.sort.join(',') -%>\n",
        " --ruby_path /none",
    )
    .says(0, &["web:80,443"]);
    compile("a\n<% raise 'no port' %>", " --ruby_path /none").says(1, &["no port", "a.erb:2"]);
}

#[test]
fn without_ruby_the_error_says_why_a_template_needs_it() {
    compile("a\n<%= @role.unpack('C') %>", " --ruby_path /none")
        .says(1, &["a.erb", "needs Ruby", "line 2", "'unpack'"]);
}

#[test]
fn a_late_fallback_declares_nothing_twice() {
    let template =
        "<% scope.call_function('create_resources', ['notify', { 'once' => {} }]) %><%= 2**70 %>";
    compile(template, "").says(0, &["\"once\"", "1180591620717411303424"]);
}
