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
fn diff_reuses_a_call_only_where_nothing_can_tell() {
    let table = [
        ("arguments.sum", "f(1, 2)", "3 3 3 3 3 3", 2),
        ("arguments.first", "f($site)", "a a a b b a", 4),
        ("closure_scope['site']", "f()", "a a a b b a", 4),
        (
            "closure_scope['mark'] = 1",
            "f() + $::mark",
            "2 2 2 2 2 2",
            6,
        ),
        ("call_function('getvar', 'site')", "f()", "a a a b b a", 6),
        (
            "@count = @count.to_i + 1",
            "[f(), f()][1]",
            "2 2 2 2 2 2",
            12,
        ),
        ("File.size('ROOT/calls')", "f()", "1 2 3 4 5 6", 6),
        ("nil", "[f(), 1][1]", "1 1 1 1 1 1", 6),
        (
            "arguments.first.push(2).size",
            "[1].with |$list| { f($list) + $list.size }",
            "4 4 4 4 4 4",
            6,
        ),
    ];
    for (body, expression, messages, count) in table {
        let (path, code) = function("f", body);
        let fleet = fleet(expression, &[(&path, &code)], "");
        assert_eq!(fleet.messages, messages, "{body}");
        assert_eq!(fleet.calls, count, "{body}");
    }
}

#[test]
fn generate_runs_once_for_the_same_arguments() {
    let program = [("say", "#!/bin/sh\nprintf x >>ROOT/calls; printf %s \"$1\"")];
    for (flags, count) in [("", 2), ("--no-reuse", 6)] {
        let fleet = fleet("generate('ROOT/say', $site)", &program, flags);
        assert_eq!(fleet.messages, "a a a b b a");
        assert_eq!(fleet.calls, count);
    }
}

#[test]
fn a_node_does_not_fail_for_a_shared_result() {
    let program = [(
        "next",
        "#!/bin/sh\nprintf x >>ROOT/calls; wc -c <ROOT/calls",
    )];
    let expression =
        "if generate('ROOT/next') == generate('ROOT/next') { fail('same') } else { 1 }";
    assert_eq!(fleet(expression, &program, "").messages, "1 1 1 1 1 1");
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
        fleet("lookup('any')", &[(&path, &code), config], "").messages,
        "a a a b b a"
    );
}

#[test]
fn keys_that_are_asked_ahead_get_the_answers_of_their_own_turn() {
    let (path, code) = function(
        "backend",
        "key, options, context = arguments
         case key
         when 'c::hidden' then exit!
         when 'c::wrong' then raise 'not for this level'
         when 'c::huge' then 2**70
         when 'c::site', 'c::same'
           return context.cached_value(:site) if context.cache_has_key(:site)
           context.cache(:site, 'half done')
           context.cache(:site, context.interpolate('%{facts.site}'))
         when 'c::first', 'c::last' then options['node']
         else context.not_found
         end",
    );
    let upper = "Puppet::Functions.create_function(:upper) do
      def upper(key, _, context) = key =~ /wrong|huge/ ? 1 : context.not_found
    end";
    let config = "version: 5\nhierarchy:\n- {name: a, path: a}\n- {name: b, lookup_key: upper}
- {name: c, lookup_key: backend, options: {node: '%{trusted.certname}'}}";
    let class = "class c($first, $hidden, $wrong, $huge, $site, $same, $none = '-', $last = 0) {
        $all = [$first, $hidden, $wrong, $huge, $site, $same, $none, $last].join }";
    let files = [
        (path.as_str(), code.as_str()),
        ("etc/hiera.yaml", config),
        ("etc/data/a", "{'c::hidden': h}"),
        ("modules/m/lib/puppet/functions/upper.rb", upper),
        ("modules/c/manifests/init.pp", class),
    ];
    // The first lookups, each made twice, earn the backend its trust.
    let expression = "[Integer[1, 9].each |$n| { [1, 2].each |$m| { lookup(\"k${n}\", undef, \
        undef, 0) } }, include(c), $c::all][2]";
    let shared = fleet(expression, &files, "");
    let plain = fleet(expression, &files, "--no-reuse");
    assert_eq!(
        shared.messages,
        "n0h11aa-n0 n1h11aa-n1 n2h11aa-n2 n3h11bb-n3 n4h11bb-n4 n5h11aa-n5"
    );
    assert_eq!(shared.messages, plain.messages);
    // Each node but the first is spared nine repeated lookups, and each makes five calls in vain.
    assert_eq!(shared.calls, plain.calls - 5 * 9 - 1 + 6 * 5);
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
    std::thread::sleep(std::time::Duration::from_millis(2100));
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
fn a_result_passes_between_the_sides_only_if_nothing_that_it_came_from_differs() {
    const ROOT: &str = "File.expand_path('../../../../..', __dir__)";
    let table = [
        ("", "File.read(\"#{ROOT}/data\")", "other", true),
        ("", "File.read(\"#{ROOT}/data\")", "data", false),
        (
            "",
            "File.open(\"#{ROOT}/data\", mode: 'r', &:read)",
            "data",
            false,
        ),
        ("", "open(\"#{ROOT}/data\").read", "data", false),
        ("", "Pathname(ROOT).join('data').readlines", "data", false),
        ("", "YAML.load_file(\"#{ROOT}/data\")", "data", false),
        ("", "File.exist?(\"#{ROOT}/other\")", "other", false),
        ("", "Dir.glob('*', base: ROOT).size", "other", false),
        ("", "`cat #{ROOT}/data`", "data", false),
        ("", "File.read(\"#{ROOT}/../beside\")", "../beside", false),
        (
            "TEXT = File.read(\"#{ROOT}/data\")\n",
            "TEXT",
            "data",
            false,
        ),
        (
            "TEXT = File.read(\"#{ROOT}/data\")\nPuppet.debug \"read\"\n",
            "TEXT",
            "data",
            false,
        ),
        (
            "",
            "require 'helper'; VALUE",
            "modules/m/lib/helper.rb",
            false,
        ),
    ];
    for (above, body, differing, is_shared) in table {
        let code = format!(
            "{above}Puppet::Functions.create_function(:f) \
             do\n def f(_)\n STDERR.print 'x'\n {body}\n end\n end"
        );
        let sandbox = Sandbox::new(&[]);
        for side in ["old", "new"] {
            let write =
                |name: &str, text: &str| sandbox.write(&format!("{side}/code/{name}"), text);
            write("manifests/site.pp", "notify { 'n': message => f($site) }");
            write(
                "modules/m/lib/puppet/functions/f.rb",
                &code.replace("ROOT", ROOT),
            );
            for name in ["data", "../beside", "modules/m/lib/helper.rb"] {
                write(name, "VALUE = 1");
            }
        }
        sandbox.write(&format!("new/code/{differing}"), "VALUE = 2");
        for number in 0..12 {
            sandbox.write(&format!("facts/n{number}.yaml"), &format!("site: {number}"));
        }
        let outcome =
            sandbox.run_line("diff --from old/code --to new/code --facts facts --threads 1");
        // Each call that really ran has printed one letter.
        if is_shared {
            outcome.says(0, &["12 unchanged"]);
            assert_eq!(outcome.stderr.len(), 20, "{body}");
        } else {
            outcome.says(2, &["12 changed"]);
            assert_eq!(outcome.stderr.len(), 24, "{body}");
        }
    }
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
            .run_line("diff --from old --to new --facts facts --threads 1")
            .says(1, &["3 failed"]);
    }
}
