//! Modules' Ruby types, providers and report processors.

use super::machine;

const TYPE: &str = "Puppet::Type.newtype(:slot) do
  ensurable
  newparam(:name)
  newproperty(:size) do
    defaultto 1
    validate { |value| raise ArgumentError, 'not a size' unless value.to_s.match?(/\\A\\d+\\z/) }
    munge { |value| Integer(value) }
  end
  autorequire(:exec) { 'mark first' }
  def eval_generate
    count = catalog.resources.grep(self.class).size
    [Puppet::Type.type(:file).new(path: \"ROOT/out/#{name}\", content: count.to_s)]
  end
end";

const PROVIDER: &str = "Puppet::Type.type(:slot).provide(:json) do
  commands mark: 'mark'
  confine kernel: 'Linux'
  mk_resource_methods
  def self.stored = JSON.parse(File.read('ROOT/slots.json'))
  def self.instances = stored.map { |name, size| new(name:, size:, ensure: :present) }
  def self.prefetch(resources) = instances.each { |found| resources[found.name]&.provider = found }
  def exists? = @property_hash[:ensure] == :present
  def create = @property_hash = { ensure: :present, size: resource[:size] }
  def destroy = @property_hash.clear
  def flush
    mark(resource[:name])
    slots = self.class.stored.merge(resource[:name] => @property_hash[:size])
    File.write('ROOT/slots.json', slots.compact.to_json)
  end
end";

#[test]
fn a_classic_type_is_prefetched_flushed_related_and_purged() {
    let machine = machine(&[
        ("modules/m/lib/puppet/type/slot.rb", TYPE),
        ("modules/m/lib/puppet/provider/slot/json.rb", PROVIDER),
        ("slots.json", r#"{"same":2,"grown":1,"stray":1}"#),
    ]);
    let code = "slot { same: size => '2'; grown: size => 5; made: ensure => present } \
        resources { slot: purge => true } exec { 'mark first': creates => 'ROOT/out/made' }";
    machine.apply(code).says(2, &["size: changed 1 to 5"]);
    assert_eq!(machine.marks(), "first,grown,made,stray");
    assert_eq!(machine.read("out/made"), "4");
    assert_eq!(
        machine.read("slots.json"),
        r#"{"same":2,"grown":5,"made":1}"#
    );
    machine
        .apply("slot { s: size => big }")
        .says(1, &["not a size", "site.pp:2", "slot.rb:6"]);
    machine
        .run_line("resource slot --path ROOT/bin")
        .says(0, &["slot { 'grown':", "size     => 5"]);
    machine.write("slots.json", "broken");
    machine
        .apply("slot { s: }")
        .says(4, &["could not read the present state"]);
    assert_eq!(machine.read("slots.json"), "broken");
}

#[test]
fn a_parsed_file_keeps_its_other_lines() {
    let machine = machine(&[
        (
            "modules/m/lib/puppet/type/pair.rb",
            "Puppet::Type.newtype(:pair) do
              ensurable
              newparam(:name)
              newproperty(:value)
              newproperty(:target)
            end",
        ),
        (
            "modules/m/lib/puppet/provider/pair/parsed.rb",
            "require 'puppet/provider/parsedfile'
            Puppet::Type.type(:pair).provide(:parsed, parent: Puppet::Provider::ParsedFile, \
              default_target: 'ROOT/out/pairs', filetype: :flat) do
              text_line :comment, match: /^#/
              record_line :parsed, fields: %w[name value]
            end",
        ),
        ("out/pairs", "# mine\na 1\nb 2\nc 3\n"),
    ]);
    machine.converge("pair { a: value => 'one two'; b: ensure => absent; d: value => '4' }");
    let pairs = machine.read("out/pairs");
    assert!(pairs.ends_with("\n# mine\na one two\nc 3\nd 4\n"));
}

#[test]
fn the_resource_api_checks_types_and_keeps_secrets() {
    let machine = machine(&[
        (
            "modules/m/lib/puppet/type/quota.rb",
            "require 'puppet/resource_api'
            Puppet::ResourceApi.register_type(name: 'quota', attributes: {
              name: { type: 'String', behaviour: :namevar },
              ensure: { type: 'Enum[present, absent]', default: 'present' },
              on: { type: 'Boolean' },
              token: { type: 'Optional[Sensitive[String]]', behaviour: :parameter }
            })",
        ),
        (
            "modules/m/lib/puppet/provider/quota/quota.rb",
            "require 'puppet/resource_api/simple_provider'
            class Puppet::Provider::Quota::Quota < Puppet::ResourceApi::SimpleProvider
              def get(_context) = [{ name: 'a', ensure: 'present', on: true }]
              def update(_context, name, should) = system('mark', name, should[:on].to_s)
              def create(_context, _name, should) = raise(\"#{should[:token].unwrap} is refused\")
            end",
        ),
    ]);
    machine
        .apply("quota { a: on => false; b: on => true, token => Sensitive(hush) }")
        .says(6, &["[redacted] is refused"]);
    assert_eq!(machine.marks(), "a false");
    machine
        .apply("quota { a: on => 'maybe' }")
        .says(1, &["Boolean"]);
}

#[test]
fn a_module_can_provide_for_a_built_in_type_and_process_the_report() {
    let machine = machine(&[
        (
            "modules/m/lib/puppet/provider/package/shelf.rb",
            "require 'puppet/provider/package'
            Puppet::Type.type(:package).provide(:shelf, parent: Puppet::Provider::Package) do
              has_feature :versionable
              def self.instances = [new(name: 'kept', ensure: '1')]
              def query = nil
              def install = system('mark', resource[:name], resource[:ensure].inspect)
            end",
        ),
        (
            "modules/m/lib/puppet/reports/tally.rb",
            "Puppet::Reports.register_report(:tally) do
              def process = system('mark', status, metrics['changes']['total'].to_s)
            end",
        ),
    ]);
    machine
        .apply_with(
            &["--reports", "tally"],
            "package { default: provider => shelf; kept: ; a: ; b: ensure => '2' }",
        )
        .says(2, &[]);
    assert_eq!(machine.marks(), r#"a :present,b "2",changed 2"#);
}

#[test]
fn a_plugins_own_habits_do_no_harm() {
    let machine = machine(&[
        (
            "modules/m/lib/puppet/type/habit.rb",
            "Puppet::Type.newtype(:habit) do
              ensurable
              newparam(:name)
              newparam(:path) { defaultto false; validate { |value| value.upcase } }
              autorequire(:class) { 'outer' }
            end",
        ),
        (
            "modules/m/lib/facter/blank.rb",
            "Facter.add(:blank) { setcode { nil } }",
        ),
        (
            "modules/m/lib/puppet/provider/habit/own.rb",
            "Puppet::Type.type(:habit).provide(:own) do
              %i[defaults confines programs obstacle].each do |name|
                define_singleton_method(name) { raise name.to_s }
              end
              commands mark: 'mark'
              def exists? = execute(['true']) && !$CHILD_STATUS.success?
              def create = mark(resource[:path].inspect, Facter.fact(:blank).value.inspect)
            end",
        ),
    ]);
    machine
        .apply("class outer { habit { h: ensure => present } } include outer")
        .says(2, &[]);
    assert_eq!(machine.marks(), "nil nil");
}

#[test]
fn a_fact_can_ask_for_the_default_provider() {
    let fact = "require 'puppet/type/service'
        Facter.add(:manager) do
          setcode { Puppet::Type.type(:service).newservice(name: 'dummy')[:provider].class.name }
        end";
    let machine = machine(&[("modules/m/lib/facter/manager.rb", fact)]);
    machine
        .apply("notice(\"it is a ${facts[manager]}\")")
        .says(0, &["it is a Symbol"]);
}

#[test]
fn a_provider_reads_another_resource_and_retries_a_command() {
    let machine = machine(&[
        (
            "modules/m/lib/puppet/type/knob.rb",
            "Puppet::Type.newtype(:knob) { ensurable; newparam(:name); newproperty(:value) }",
        ),
        (
            "modules/m/lib/puppet/provider/knob/own.rb",
            "Puppet::Type.type(:knob).provide(:own) do
              def self.instances = [new(name: 'a/b')]
              def exists? = resource[:name] == 'a/b'
              def value = 'set'
              def create
                seen = %w[a/b c].map do |name|
                  Puppet::Resource.indirection.find(\"Knob/#{name}\")[:value]
                end
                mark = Puppet::Provider::Command.new(:mark, 'mark', Puppet::Util, \
                  Puppet::Util::Execution, failonfail: true)
                Puppet::Util::Warnings.debug_once('marking')
                Puppet::Util::RetryAction.retry_action(retries: 1) do
                  mark.execute([seen.shift])
                  raise unless seen.empty?
                end
              end
            end",
        ),
    ]);
    machine.apply("knob { k: ensure => present }").says(2, &[]);
    assert_eq!(machine.marks(), "set,absent");
}

#[test]
fn facts_functions_and_providers_share_one_process_which_ends_with_the_run() {
    let machine = machine(&[
        (
            "modules/m/lib/facter/first.rb",
            "$seen = ['fact']; at_exit { File.write('ROOT/end', $seen.join(',')) }",
        ),
        (
            "modules/m/lib/puppet/functions/second.rb",
            "Puppet::Functions.create_function(:second) { def second() ($seen << 'function').size end }",
        ),
        (
            "modules/m/lib/puppet/type/third.rb",
            "Puppet::Type.newtype(:third) { newparam(:name); def generate() $seen << ENV.keys.grep(/RUBY_GC/).size; [] end }",
        ),
    ]);
    machine.apply("third { \"t${second()}\": }").says(0, &[]);
    assert_eq!(machine.read("end"), "fact,function,0");
}

#[test]
fn resources_that_are_built_together_keep_their_names_messages_and_errors() {
    let code = "Puppet::Type.newtype(:link) do
      newparam(:name)
      newparam(:after) { unmunge { |value| value.downcase } }
      validate do
        warning \"follows #{catalog.resource(:link, self[:after]).title}\" if self[:after]
      end
      autorequire(:link) { self[:name] == 'bad' ? raise('it has no way') : self[:after] }
    end";
    let machine = machine(&[("modules/m/lib/puppet/type/link.rb", code)]);
    let two = "link { one: name => x; two: after => 'X' }";
    machine.apply(two).says(0, &["Link[two]: follows one"]);
    machine
        .apply(&format!("{two}\nlink {{ bad: }} link {{ last: }}"))
        .says(1, &["Link[bad]", "it has no way", "site.pp:3"]);
}

#[test]
fn a_plugin_lists_resources_that_were_generated_since_and_reads_what_it_has_set() {
    let code = "Puppet::Type.newtype(:maker) do
      newparam(:name)
      def files() catalog.resources.select { |each| each.instance_of?(Puppet::Type.type(:file)) } end
      def generate() [Puppet::Type.type(:file).new(path: \"ROOT/out/#{files.size}\")] end
      def eval_generate
        file = files[name.to_i]
        file[:content] = 'set'
        file[:content] += \" #{file[:path][-1]}\"
        []
      end
    end";
    let machine = machine(&[("modules/m/lib/puppet/type/maker.rb", code)]);
    machine.converge("maker { ['0', '1']: }");
    assert_eq!(
        [machine.read("out/0"), machine.read("out/1")],
        ["set 0", "set 1"]
    );
}

#[test]
fn a_modules_own_copy_of_a_core_type_is_used() {
    let copy = "Puppet::Type.newtype(:host) do
      newparam(:name)
      newproperty(:zone) do
        def retrieve() File.exist?('ROOT/out/zone') ? should : :absent end
        def sync() File.write('ROOT/out/zone', should) end
      end
    end";
    let machine = machine(&[("modules/host_core/lib/puppet/type/host.rb", copy)]);
    machine.converge("host { a: zone => inner }");
    assert_eq!(machine.read("out/zone"), "inner");
}

#[test]
fn a_report_has_the_value_that_a_property_works_out_in_comparing() {
    let late = "Puppet::Type.newtype(:late) do
      newparam(:name)
      newproperty(:word) do
        defaultto 'placeholder'
        def retrieve; 'old'; end
        def insync?(_); @should = ['worked out']; false; end
        def sync; end
      end
    end";
    let machine = machine(&[("modules/m/lib/puppet/type/late.rb", late)]);
    machine.apply("late { a: }").says(2, &["worked out"]);
    let report = machine.read("var/state/last_run_report.yaml");
    assert!(report.contains("desired_value: worked out"), "{report}");
}
