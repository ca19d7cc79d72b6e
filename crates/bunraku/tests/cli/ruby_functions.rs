//! Modules' Ruby functions, templates and Hiera backends in a compile.

use crate::language::{compile, resources};

const FILES: [(&str, &str); 10] = [
    (
        "modules/m/lib/puppet/functions/pairs.rb",
        "Puppet::Functions.create_function(:pairs) do
           def pairs(all) = Puppet::Pops::Types::Iterable.on(all).hash_style?
         end",
    ),
    (
        "modules/m/lib/puppet/parser/functions/known.rb",
        "Puppet::Parser::Functions.newfunction(:known, type: :rvalue) do |names|
           support = Puppet::Pops::Evaluator::Runtime3ResourceSupport
           names.map { |name| !support.find_resource_type_or_class(self, name).nil? }
         end",
    ),
    (
        "modules/m/lib/puppet/functions/m/twice.rb",
        "Puppet::Functions.create_function(:'m::twice') do
           local_types { type 'Small = Integer[0, 9]' }
           dispatch(:run) { param 'Small', :n; block_param }
           def run(n) = call_function('map', [n, n]) { |each| yield each }
         end",
    ),
    (
        "modules/m/lib/puppet/functions/own_call.rb",
        "Puppet::Functions.create_function(:own_call) do
           dispatch(:run) { param 'Any', :scope; param 'Type', :type }
           def call(scope, *args) = self.class.dispatcher.dispatch(self, scope, [scope, *args])
           def run(scope, type)
             role = closure_scope['role'] = type.values.first
             role + scope['facts']['os']['family']
           end
         end",
    ),
    (
        "modules/m/lib/puppet/parser/functions/old.rb",
        "Puppet::Parser::Functions.newfunction(:old, type: :rvalue) { |args| args.inspect }",
    ),
    (
        "modules/m/templates/outer.erb",
        "<% scope['state'][:item] = 'x'; \
        @list.sort! %><%= scope.function_template(['m/inner.erb']) %>",
    ),
    (
        "modules/m/templates/inner.erb",
        "<%= scope['state'][:item] %><%= URI::HTTP.name %>",
    ),
    (
        "modules/m/lib/puppet/functions/m/backend.rb",
        "Puppet::Functions.create_function(:'m::backend') do
           def backend(key, options, context)
             context.not_found unless key == options['uri']
             context.interpolate('%{facts.os.family}')
           end
         end",
    ),
    (
        "etc/hiera.yaml",
        "version: 5\nhierarchy: [{name: a, lookup_key: 'm::backend', uris: [one, two]}]",
    ),
    (
        "modules/m/lib/puppet/type/queue.rb",
        "Puppet::Type.newtype(:queue) do
           newparam(:label, namevar: true)
           newproperty(:size)
         end",
    ),
];

#[test]
fn plugins_run_with_the_compile_at_hand() {
    let table = [
        ("m::twice(2) |$n| { $n + 1 }", "[3, 3]"),
        ("[own_call(Enum[web]), $::role]", "[webDebian, web]"),
        ("[pairs({}), pairs([])]", "[true, false]"),
        ("known('class', 'file', 'nothing')", "[true, true, false]"),
        ("old(undef, [undef])", "[\"\", [nil]]"),
        ("[template('m/outer.erb'), $list]", "[xURI::HTTP, [1, 2]]"),
        (
            "[lookup(two), lookup(three, undef, undef, none)]",
            "[Debian, none]",
        ),
    ];
    for (expression, expected) in table {
        let code =
            format!("$state = {{}} $list = [2, 1] notify {{ 'n': message => {expression} }}");
        assert_eq!(
            resources(compile(&code, &FILES, "")),
            format!("Notify[n]{{message => {expected}}}")
        );
    }
}

#[test]
fn mistakes_around_plugins_are_named() {
    compile("m::twice(10) |$n| { $n }", &FILES, "").says(1, &["m::twice()", "$n"]);
    compile("m::twice(1) |$n| {\nfail('inside') }", &FILES, "").says(1, &["inside", "site.pp:2"]);
    compile("queue { 'a': siez => 1 }", &FILES, "").says(1, &["did you mean 'size'?"]);
    compile("old()", &FILES, "--ruby_path /no/ruby").says(1, &["old.rb", "needs Ruby", "install"]);
}

#[test]
fn the_profile_names_what_ran_in_ruby() {
    compile("old()", &FILES, "--profile").says(0, &["function old: line 1: it uses"]);
}

#[test]
fn the_profile_says_what_the_sites_own_code_costs_and_what_to_do() {
    let code = "old() old() generate('/bin/echo')";
    let said = [
        "2 × function old\n",
        "1 × program /bin/echo\n",
        "keep its answer in Hiera",
    ];
    compile(code, &FILES, "--profile").says(0, &said);
}

#[test]
fn a_debug_message_that_nobody_reads_changes_nothing_else() {
    let code = r##"Puppet::Functions.create_function(:f) do
        def count = @count = @count.to_i + 1
        def f(name)
          'é'; Puppet.debug("about #{name}"); Puppet.debug "and #{name}" if name
          Puppet.debug("call #{count}")
          [count, <<~'TEXT'.chomp, __LINE__, File.basename(__dir__)].join(' ')
            Puppet.debug("text")
          TEXT
        end
    end"##;
    for code in [
        code.to_owned(),
        format!("\u{feff}{}", code.replace('\n', "\r\n")),
    ] {
        let run = |flags| {
            compile(
                "notify { f('x'): }",
                &[("modules/m/lib/puppet/functions/f.rb", &code)],
                flags,
            )
        };
        assert_eq!(
            resources(run("")),
            r#"Notify[2 Puppet.debug("text") 6 functions]"#
        );
        run("--debug").says(0, &["about x", "and x", "call 1"]);
    }
}
