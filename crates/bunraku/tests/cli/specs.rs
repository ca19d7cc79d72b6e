//! `test`. The suite of `crates/spec/testdata/shop` passes under the real rspec-puppet too.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::mock_forge::{MockForge, Release, release};
use crate::sandbox::{Outcome, Sandbox, words};

const SHOP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../spec/testdata/shop");

/// With the sample module in the folder `shop`, and a facterdb of four files.
fn shop(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new(&[("facterdb/lib/facterdb.rb", "")]);
    sandbox
        .finish(sandbox.tool("cp").args(["-R", SHOP, "shop"]))
        .ok();
    for (facter, name, family, major) in [
        ("4.9", "Debian", "Debian", 12),
        ("4.10", "Debian", "Debian", 12),
        ("5.1", "Debian", "Debian", 12),
        ("4.5", "Rocky", "RedHat", 9),
    ] {
        let facts = serde_json::json!({
            "facterversion": format!("{facter}.0"),
            "os": {
                "name": name, "family": family, "hardware": "x86_64",
                "release": {"major": major.to_string(), "full": format!("{major}.1")},
            },
        });
        let file = format!(
            "facterdb/facts/{facter}/{}-{major}-x86_64.facts",
            name.to_lowercase()
        );
        sandbox.write(&file, &facts.to_string());
    }
    for (name, text) in files {
        sandbox.write(name, text);
    }
    sandbox
}

fn command_in(sandbox: &Sandbox, folder: &str, line: &str) -> Command {
    let mut command = sandbox.program("bunraku", &words(&format!("test {line}")));
    command
        .current_dir(sandbox.path(folder))
        .env("RUBYLIB", sandbox.path("facterdb/lib"))
        .env_remove("SPEC_FACTS_OS");
    command
}

fn test(sandbox: &Sandbox, line: &str) -> Outcome {
    sandbox.finish(&mut command_in(sandbox, "shop", line))
}

/// Runs these examples of the class `shop`, after what stands `before` them.
fn examples(before: &str, body: &str) -> Outcome {
    let spec = format!("require 'spec_helper'\n{before}\ndescribe 'shop' do\n{body}\nend\n");
    let sandbox = shop(&[("shop/spec/classes/own_spec.rb", &spec)]);
    test(&sandbox, "spec/classes/own_spec.rb")
}

#[test]
fn every_kind_of_example_passes_in_one_process_and_in_several() {
    let sandbox = shop(&[]);
    let alone = test(&sandbox, "-j 1 --color --format documentation --no-color");
    alone.says(0, &["134 examples, 0 failures"]);
    let together = test(&sandbox, "--format documentation --jobs=3");
    let without_times = |text: &str| text.split("Finished in").next().unwrap().to_owned();
    assert_eq!(without_times(&together.ok()), without_times(&alone.stdout));
}

#[test]
fn a_fork_reports_failures_and_its_own_end() {
    let sandbox = shop(&[(
        "shop/spec/own_spec.rb",
        "describe('a') { it('fails') { raise KeyError, 'gone' }\n it('waits') { skip 'later' } }
         describe('b') { it('ends') { exit!(3) } }
         describe('c') { it('passes') { expect(1).to eq(1) } }",
    )]);
    let outcome = test(&sandbox, "-j2 spec/own_spec.rb --format json");
    outcome.says(1, &["own_spec.rb:3 did not finish", "exit 3"]);
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let examples = report["examples"].as_array().unwrap();
    let statuses: Vec<_> = examples.iter().map(|one| one["status"].clone()).collect();
    assert_eq!(statuses, ["failed", "pending", "passed"]);
    assert_eq!(examples[0]["exception"]["class"], "KeyError");
    assert_eq!(examples[1]["pending_message"], "later");
}

#[test]
fn a_failure_shows_the_nearest_resource_a_diff_and_the_line() {
    let body = r#"
        it { is_expected.to contain_service('shops') }
        it { is_expected.to contain_file('configuration').with_content("port 81\nmotto from the module\nworkers 4\n") }
        it { is_expected.to contain_file('configuration').with_content(/^workers 8/).with_mod('0644') }
        it { is_expected.to contain_package('shop').that_requires('Service[shop]') }
        context('') { let(:params) { { port: '80' } }; it { is_expected.to contain_package('shop') } }
        context('') do
          let(:params) { { password: sensitive('hunter2') } }
          it { is_expected.to contain_file('/etc/shop/password').with_content('other') }
        end"#;
    let outcome = examples("", body);
    outcome.says(
        1,
        &[
            "6 examples, 6 failures",
            "the nearest is Service[shop]",
            "declared at manifests/init.pp:17",
            "service { 'shop': ensure => running }",
            "-port 81",
            "+port 80",
            ">    3 | workers 4",
            "did you mean mode?",
            "that requires Service[shop], but no relationship says so",
            "write it without quotes",
        ],
    );
    assert!(!outcome.stdout.contains("hunter2"), "{outcome:#?}");
}

#[test]
fn what_is_lacking_fails_even_where_an_error_is_expected() {
    let body = "
        it { expect { Puppet::Parser::AST::Leaf }.to raise_error(NameError) }
        it { expect { catalogue.write_graph(:a) }.to raise_error(Exception) }
        context('') do
          let(:pre_condition) { 'class a {} class a {}' }
          before { Puppet[:strict] = :off }
          it { is_expected.not_to compile }
        end";
    examples("", body).says(
        1,
        &[
            "3 examples, 2 failures",
            "Bunraku lacks what this needs: uninitialized constant Puppet::Parser::AST",
            "the method 'write_graph' of a catalog",
        ],
    );
    let unused = examples(
        "require 'puppet/face/help'",
        "it { is_expected.to compile }",
    );
    unused.says(0, &["the file 'puppet/face/help'", "1 example, 0 failures"]);
    examples("require 'rspec-puppet/adapters'", "").says(1, &["the file 'rspec-puppet/adapters'"]);
}

#[test]
fn a_stubbed_clock_reaches_puppet_code() {
    let body = "
        let(:pre_condition) { 'notify { now: message => Timestamp().strftime(\"%s\") }' }
        before { allow(Time).to receive(:now).and_return(Time.at(1000)) }
        it { is_expected.to contain_notify('now').with_message('1000') }";
    examples("", body).says(0, &["1 example, 0 failures"]);
}

#[test]
fn coverage_counts_what_every_process_has_touched() {
    let spec = "require 'spec_helper'
        RSpec.configure { |rspec| rspec.after(:suite) { RSpec::Puppet::Coverage.report!(75) } }
        describe('shop') { it { is_expected.to contain_package('shop') } }
        describe('shop') { it { is_expected.to contain_service('shop') } }";
    let sandbox = shop(&[("shop/spec/classes/own_spec.rb", spec)]);
    test(&sandbox, "-j2 spec/classes/own_spec.rb").says(
        1,
        &[
            "Total resources:   4\nTouched resources: 2\nResource coverage: 50.00%",
            "Untouched resources:\n  File[/etc/shop]\n  File[configuration]\n",
            "must cover at least 75% of resources",
        ],
    );
}

#[test]
fn each_supported_system_has_the_facts_of_the_nearest_facter() {
    let body = "
        it do
          versions = on_supported_os.transform_values { |facts| facts[:facterversion] }
          expect(versions).to eq('debian-12-x86_64' => '4.10.0', 'rocky-9-x86_64' => '4.5.0')
          on_supported_os['rocky-9-x86_64'][:os]['name'] = 'changed'
          on_supported_os.each_value { |facts| facts[:os].clear }
          expect(on_supported_os['rocky-9-x86_64']).to include(os: include('name' => 'Rocky'), rack: 7, root_home: '/root')
        end
        on_supported_os.each do |system, facts|
          context(system) do
            let(:facts) { override_facts(facts, os: { family: 'Other' }) }
            it { is_expected.to contain_package('shop-server') }
          end
        end";
    let before = "require 'voxpupuli/test/facts'\nadd_mocked_facts!\nadd_custom_fact(:rack, 7)";
    examples(before, body).says(0, &["3 examples, 0 failures"]);
}

#[test]
fn missing_fixtures_are_fetched_and_linked() {
    const RELEASES: &[Release] = &[release("a-lib", "1.0.0", ""), release("a-lib", "2.0.0", "")];
    let forge = MockForge::start(RELEASES, "");
    let fixtures = format!(
        "defaults: {{ forge_modules: {{ flags: --module_repository {} }} }}
fixtures:
  forge_modules:
    lib: {{ repo: a/lib, ref: 1.0.0 }}
    old: {{ repo: a/old, puppet_version: '< 6.0.0' }}
  repositories:
    inner: {{ repo: ROOT/origin, subdir: inner }}
    kept: ROOT/origin
    lost: ROOT/nowhere
  symlinks:
    data: '#{{source_dir}}/data'
",
        forge.url
    );
    let sandbox = shop(&[
        ("shop/.fixtures.yml", &fixtures),
        ("origin/inner/manifests/init.pp", "class inner {}"),
        ("shop/spec/fixtures/modules/kept/own", "mine"),
    ]);
    let commit = "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm a";
    sandbox
        .finish(
            sandbox
                .tool("sh")
                .args(["-c", &format!("cd origin && {commit}")]),
        )
        .ok();
    test(&sandbox, "spec/hosts").says(0, &["cannot fetch the fixture lost", "2 examples"]);
    let modules = "shop/spec/fixtures/modules";
    let mut names: Vec<_> = sandbox
        .path(modules)
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect();
    names.sort();
    assert_eq!(names, ["data", "inner", "kept", "lib", "shop"]);
    assert!(
        sandbox
            .read(&format!("{modules}/lib/metadata.json"))
            .contains("1.0.0")
    );
    assert_eq!(
        sandbox.read(&format!("{modules}/inner/manifests/init.pp")),
        "class inner {}"
    );
    assert!(!Path::exists(
        &sandbox.path(&format!("{modules}/kept/inner"))
    ));
}

#[test]
fn a_copy_of_a_module_tests_its_own_code() {
    let sandbox = shop(&[]);
    test(&sandbox, "spec/hosts").ok();
    sandbox
        .finish(sandbox.tool("cp").args(["-RP", "shop", "copy"]))
        .ok();
    sandbox.write("copy/manifests/till.pp", "class shop::till ($owner) {}");
    let copy = sandbox.finish(&mut command_in(&sandbox, "copy", "spec/hosts"));
    copy.says(1, &["2 examples, 1 failure"]);
}

#[test]
fn a_command_that_starts_rspec_is_pointed_at_bunraku() {
    let script = "#!/bin/sh\nruby -e 'abort if defined?(Puppet)' && \
        exec ruby -e 'require \"rspec/core\"; RSpec::Core::Runner.invoke' spec/hosts spec/defines";
    let sandbox = shop(&[("shop/check", script)]);
    test(&sandbox, "--exec ./check").says(0, &["6 examples, 0 failures"]);
    test(&sandbox, "--exec").says(1, &["--exec needs a command"]);
}

#[test]
fn each_public_class_compiles_on_each_system() {
    let only_debian =
        "class shop::van { if $facts['os']['name'] != 'Debian' { file { 'relative': } } }";
    let sandbox = shop(&[("shop/manifests/van.pp", only_debian)]);
    test(&sandbox, "--roles").says(
        1,
        &[
            "6 examples, 1 failure, 2 pending",
            "1) shop::van on rocky-9-x86_64 compiles",
            "# ./manifests/van.pp:1",
            "the path must be absolute",
            "it needs a value for $owner",
        ],
    );
    test(&sandbox, "--roles shop").says(0, &["2 examples, 0 failures"]);
    test(&sandbox, "--roles shop::cellar")
        .says(1, &["shop::cellar is not among the public classes"]);
}

#[test]
fn each_role_compiles_with_the_data_of_its_repository() {
    let sandbox = Sandbox::new(&[
        (
            "site/environment.conf",
            "modulepath = site-modules:modules\n",
        ),
        (
            "site/hiera.yaml",
            "version: 5\nhierarchy: [{name: a, path: '%{facts.kernel}.yaml'}]",
        ),
        ("site/data/Linux.yaml", "profile::web::port: 80"),
        (
            "site/site-modules/profile/manifests/web.pp",
            "class profile::web (Integer $port) {}",
        ),
        (
            "site/site-modules/role/manifests/web.pp",
            "class role::web { include profile::web }",
        ),
    ]);
    let roles = || sandbox.finish(&mut command_in(&sandbox, "site", "--roles"));
    roles().says(1, &["no system is known to be supported"]);
    sandbox.write(
        "site/spec/factsets/a.json",
        r#"{"name": "a", "values": {"kernel": "Linux"}}"#,
    );
    roles().says(0, &["1 example, 0 failures"]);
    sandbox.write("site/spec/factsets/b.json", r#"{"kernel": "SunOS"}"#);
    roles().says(1, &["role::web on b compiles", "'$port' needs a value"]);
    let specs = sandbox.finish(&mut command_in(&sandbox, "site", ""));
    specs.says(1, &["there are no specs"]);
}

#[test]
fn compile_refuses_what_every_agent_refuses() {
    let body = "
        ['@notify { a: } notify { b: require => Notify[a] }',
         '@@notify { a: } notify { b: } -> Notify[a]',
         'define d {} d { a: loglevel => nope }'].each do |code|
          context(code) { let(:pre_condition) { code }; it { is_expected.to compile } }
        end";
    let said = [
        "3 examples, 3 failures",
        "Could not retrieve dependency 'Notify[a]' of Notify[b]",
    ];
    examples("", body).says(1, &said);
}

#[test]
fn an_example_sees_nothing_that_an_earlier_one_left() {
    let body = r##"
        { 'one' => 'Integer', 'other' => 'String' }.each do |text, type|
          context(text) do
            before { File.write('t.erb', text) }
            let(:pre_condition) { "notify{q:}type Own = #{type} notify { \"${1 =~ Own}\": }" }
            it { is_expected.to contain_notify((type == 'Integer').to_s) }
          end
          context("#{text} template") do
            before { File.write('t.erb', text) }
            let(:facts) { { text: text } }
            let(:pre_condition) { "notify { template('#{Dir.pwd}/t.erb'): }" }
            it { is_expected.to contain_notify(text) }
          end
        end"##;
    examples("", body).says(0, &["4 examples, 0 failures"]);
}

#[test]
fn a_fork_reports_no_coverage_of_its_own() {
    let spec = "require 'spec_helper'
        describe('a') { it('passes') {}; after(:all) { RSpec::Puppet::Coverage.report!(100) } }
        describe('b') { it('passes') {} }";
    let sandbox = shop(&[("shop/spec/own_spec.rb", spec)]);
    test(&sandbox, "-j2 spec/own_spec.rb").says(1, &["after(:suite)"]);
}

#[test]
fn a_fixture_follows_its_reference_unless_that_would_lose_work() {
    let sandbox = shop(&[]);
    let shell = |script: &str| {
        sandbox
            .finish(sandbox.tool("sh").args(["-ec", script]))
            .ok()
    };
    shell(
        "git init -q origin; cd origin; for tag in v1 v2; do printf $tag >sign; git add .
         git -c user.name=a -c user.email=a@b commit -qm a; git tag $tag; done",
    );
    let test_at = |tag: &str| {
        let fixtures =
            format!("fixtures: {{repositories: {{lib: {{repo: ROOT/origin, ref: {tag}}}}}}}");
        sandbox.write("shop/.fixtures.yml", &fixtures);
        test(&sandbox, "spec/hosts")
    };
    let sign = "shop/spec/fixtures/modules/lib/sign";
    for tag in ["v1", "v2"] {
        test_at(tag).ok();
        assert_eq!(sandbox.read(sign), tag);
    }
    test_at("v9").says(1, &["the fixture lib", "'v9'"]);
    sandbox.write(sign, "mine");
    test_at("v2").ok();
    test_at("v1").says(1, &["the fixture lib", "has been edited"]);
    assert_eq!(sandbox.read(sign), "mine");
    shell("cd shop/spec/fixtures/modules; rm -r lib; git clone -q ../../../../origin lib");
    test_at("v2").ok();
    test_at("v1").says(1, &["the fixture lib"]);
}
