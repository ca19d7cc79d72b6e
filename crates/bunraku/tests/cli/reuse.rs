//! What one compile leaves for the next: results of calls, Ruby hosts, and types on disk.

use crate::sandbox::{Sandbox, words};

const SITE: &str = "environments/production/manifests/site.pp";

/// Each call that really runs adds a letter to the file `calls`.
fn function(name: &str, body: &str) -> (String, String) {
    let code = format!(
        "Puppet::Functions.create_function(:{name}) do
           def {name}(*arguments)
             File.write('ROOT/calls', 'x', mode: 'a')
             {body}
           end
         end"
    );
    (format!("modules/m/lib/puppet/functions/{name}.rb"), code)
}

fn calls(sandbox: &Sandbox) -> usize {
    sandbox.read("calls").len()
}

struct Fleet {
    /// What each node made of the expression.
    messages: String,
    calls: usize,
}

/// Compiles an expression for six nodes of two sites, in one `diff`.
fn fleet(expression: &str, files: &[(&str, &str)], flags: &str) -> Fleet {
    let sandbox = Sandbox::new(files);
    sandbox.write("calls", "");
    sandbox.write("old/manifests/site.pp", "");
    sandbox.write(
        "new/manifests/site.pp",
        &format!("notify {{ 'n': message => {expression} }}"),
    );
    for (number, site) in "aaabba".chars().enumerate() {
        sandbox.write(&format!("facts/n{number}.yaml"), &format!("site: {site}"));
    }
    let outcome = sandbox.run_line(&format!(
        "diff --from old --to new --facts facts --threads 1 --format json {flags}"
    ));
    assert_eq!(outcome.status, 2, "{outcome:#?}");
    let report = bunraku_value::json::parse(&outcome.stdout, "").unwrap();
    let nodes = report.get("nodes").unwrap().as_hash().unwrap().values();
    let mut messages = Vec::new();
    for node in nodes {
        let added = node.get("changes").unwrap().as_slice()[0]
            .get("to")
            .unwrap();
        messages.push(added.get("message").unwrap().to_string());
    }
    Fleet {
        messages: messages.join(" "),
        calls: calls(&sandbox),
    }
}

#[test]
fn a_named_function_is_shared_only_where_nothing_can_tell() {
    let table = [
        ("arguments.sum", "f(1, 2)", "3 3 3 3 3 3", 1),
        ("arguments.first", "f($site)", "a a a b b a", 2),
        ("closure_scope['site']", "f()", "a a a b b a", 2),
        (
            "closure_scope['mark'] = 1",
            "f() + $::mark",
            "2 2 2 2 2 2",
            6,
        ),
        ("call_function('getvar', 'site')", "f()", "a a a b b a", 6),
        (
            "arguments.first.push(2).size",
            "[1].with |$list| { f($list) + $list.size }",
            "4 4 4 4 4 4",
            6,
        ),
    ];
    for (body, expression, messages, count) in table {
        let (path, code) = function("f", body);
        let fleet = fleet(expression, &[(&path, &code)], "--pure_functions f");
        assert_eq!(fleet.messages, messages, "{body}");
        assert_eq!(fleet.calls, count, "{body}");
    }
}

#[test]
fn a_function_that_is_not_named_runs_for_every_node() {
    let (path, code) = function("f", "1");
    assert_eq!(fleet("f()", &[(&path, &code)], "").calls, 6);
}

#[test]
fn generate_runs_once_for_the_same_arguments() {
    let program = [("say", "#!/bin/sh\nprintf x >>ROOT/calls; printf %s \"$1\"")];
    for (flags, count) in [("--pure_functions generate", 2), ("", 6)] {
        let fleet = fleet("generate('ROOT/say', $site)", &program, flags);
        assert_eq!(fleet.messages, "a a a b b a");
        assert_eq!(fleet.calls, count);
    }
}

#[test]
fn what_a_backend_caches_for_one_node_reaches_no_other() {
    let (path, code) = function(
        "backend",
        "key, _, context = arguments
         context.cache(:site, context.interpolate('%{facts.site}')) \
           unless context.cache_has_key(:site)
         key == 'lookup_options' ? context.not_found : context.cached_value(:site)",
    );
    let config = (
        "etc/hiera.yaml",
        "version: 5\nhierarchy: [{name: a, lookup_key: backend}]",
    );
    assert_eq!(
        fleet(
            "lookup('any')",
            &[(&path, &code), config],
            "--pure_functions backend"
        )
        .messages,
        "a a a b b a"
    );
}

#[test]
fn a_shared_backend_still_fills_its_cache() {
    let (path, code) = function(
        "backend",
        "key, _, context = arguments
         first = context.cached_value(:first) || context.cache(:first, key)
         key == 'lookup_options' ? context.not_found : first",
    );
    let config = (
        "etc/hiera.yaml",
        "version: 5\nhierarchy: [{name: a, lookup_key: backend}]",
    );
    let fleet = fleet(
        "lookup($site)",
        &[(&path, &code), config],
        "--pure_functions backend",
    );
    assert_eq!(fleet.messages, ["lookup_options"; 6].join(" "));
    // Each node fills its cache, and each of the two keys is looked up once.
    assert_eq!(fleet.calls, 6 + 2);
}

#[test]
fn a_warm_environment_keeps_its_host_and_shares_only_the_named_functions() {
    let (path, code) = function(
        "f",
        "File.write('ROOT/hosts', \"#{Process.pid} \", mode: 'a')",
    );
    for (flags, count) in [("", 4), ("--pure_functions other,f", 1)] {
        let sandbox = Sandbox::new(&[(&path, &code), (SITE, "f()"), ("facts.json", "{}")]);
        sandbox
            .run_line(&format!(
                "catalog compile --facts facts.json --repeat 3 {flags}"
            ))
            .says(0, &["3 warm compiles"]);
        assert_eq!(calls(&sandbox), count);
        let hosts = sandbox.read("hosts");
        let distinct: bunraku_base::Set<_> = hosts.split_whitespace().collect();
        assert_eq!(distinct.len(), 1);
    }
}

#[test]
fn a_type_is_kept_on_disk_only_if_it_follows_from_its_files() {
    let sandbox = Sandbox::new(&[
        (
            "modules/m/lib/puppet_x/names.rb",
            "require 'ipaddr'; NAMES = %i[name size]",
        ),
        (
            "modules/m/lib/puppet/type/plain.rb",
            "require File.join(File.dirname(__FILE__), '../../puppet_x/names')
             Puppet::Type.newtype(:plain) { NAMES.each { |name| newparam(name) } }",
        ),
        (
            "modules/m/lib/puppet/type/probing.rb",
            "Puppet::Type.newtype(:probing) { newparam(:name) unless File.exist?('/no') }",
        ),
        (
            "modules/m/lib/puppet/type/listing.rb",
            "Puppet::Type.newtype(:listing) { newparam(:name) if Dir['/no'].empty? }",
        ),
        (
            "modules/m/lib/puppet/type/asking.rb",
            "Puppet::Type.newtype(:asking) { newparam(:name) if Puppet[:vardir] }",
        ),
        (
            "modules/m/lib/puppet/type/trying.rb",
            "(begin; require 'no_such'; rescue LoadError; end); \
             Puppet::Type.newtype(:trying) { newparam(:name) }",
        ),
        (
            "modules/m/lib/puppet/functions/names.rb",
            "Puppet::Functions.create_function(:names) { def names = NAMES.join }",
        ),
        ("facts.json", "{}"),
    ]);
    // Files that have only just been written are not trusted to stay as they are.
    std::thread::sleep(std::time::Duration::from_millis(3100));
    let compile = |code: &str| {
        sandbox.write(SITE, code);
        sandbox.run_line("catalog compile --facts facts.json --profile")
    };
    let table = [
        ("plain", true),
        ("probing", false),
        ("listing", false),
        ("asking", false),
        ("trying", false),
    ];
    for (name, is_kept) in table {
        let code = format!("{name} {{ 'a': }}");
        compile(&code).says(0, &["In Ruby: 1"]);
        let in_ruby = if is_kept {
            "In Ruby: nothing"
        } else {
            "In Ruby: 1"
        };
        compile(&code).says(0, &[in_ruby]);
    }
    // Nor is a file that anyone may have written.
    let open_to_all = words("var -name types-*.json -exec chmod o+w {} +");
    sandbox.finish(sandbox.tool("find").args(open_to_all)).ok();
    compile("plain { 'a': }").says(0, &["In Ruby: 1"]);
    compile("plain { 'a': } notify { names(): }").says(0, &["namesize"]);
    sandbox.write("modules/m/lib/puppet_x/names.rb", "NAMES = %i[name]");
    compile("plain { 'a': size => 1 }").says(1, &["no parameter 'size'"]);
}

#[test]
fn a_type_that_differs_between_the_sides_is_checked_on_each() {
    let code = "Puppet::Functions.create_function(:f) do
      dispatch(:f) { param 'M::In', :n; return_type 'M::Out' }
      def f(n) = n
    end";
    for name in ["In", "Out"] {
        let sandbox = Sandbox::new(&[
            ("facts/a.json", "{}"),
            ("facts/b.json", "{}"),
            ("facts/c.json", "{}"),
        ]);
        for (side, alias) in [("old", "In"), ("old", "Out"), ("new", "In"), ("new", "Out")] {
            let most = if (side, alias) == ("new", name) {
                19
            } else {
                20
            };
            sandbox.write(
                &format!("{side}/manifests/site.pp"),
                "Integer[1, 20].each |$n| { f($n) }",
            );
            sandbox.write(&format!("{side}/modules/m/lib/puppet/functions/f.rb"), code);
            sandbox.write(
                &format!("{side}/modules/m/types/{}.pp", alias.to_lowercase()),
                &format!("type M::{alias} = Integer[1, {most}]"),
            );
        }
        sandbox
            .run_line("diff --from old --to new --facts facts --pure_functions f")
            .says(1, &["3 failed"]);
    }
}
