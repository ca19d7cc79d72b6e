# frozen_string_literal: true

require 'json'
require 'yaml'
require_relative 'facterdb'

# Suites use it without asking for it, since rspec-puppet-facts loads it.
begin
  require 'deep_merge'
rescue LoadError
  nil
end
autoload :FacterDB, 'facterdb'

# What `rspec-puppet-facts` gives a suite.
module RspecPuppetFacts
  CustomFact = Struct.new(:value, :options) do
    def for?(system)
      only, except = options.values_at(:confine, :exclude)
      (only.nil? || Array(only).include?(system)) && !Array(except).include?(system)
    end
  end

  # The facts of each system, which every caller gets a copy of. Many a spec takes one system for each example, and
  # then only that is copied.
  class Systems < Hash
    def self.of(shared)
      new.replace(shared).tap { |systems| systems.instance_variable_set(:@uncopied, shared.keys) }
    end

    def [](name)
      store(name, Marshal.load(Marshal.dump(super))) if @uncopied&.delete(name)
      super
    end

    (Hash.instance_methods(false) - %i[[] []= store replace keys key? include? size length empty?]).each do |name|
      define_method(name) do |*arguments, &block|
        @uncopied&.dup&.each { |system| self[system] }
        super(*arguments, &block)
      end
      ruby2_keywords name
    end
  end

  @custom_facts = {}
  @known = {}

  # By names such as `debian-12-x86_64`.
  def on_supported_os(options = {})
    Systems.of(RspecPuppetFacts.systems(options))
  end

  # `value` may be a lambda, which is given the system's name and its facts.
  def add_custom_fact(name, value, options = {})
    RspecPuppetFacts.register_custom_fact(name, value, options)
  end

  def stringify_keys(hash)
    hash.to_h { |key, value| [key.to_s, value.is_a?(Hash) ? stringify_keys(value) : value] }
  end

  class << self
    attr_reader :custom_facts

    def systems(options)
      version = options[:facterversion] || RSpec.configuration.default_facter_version
      supported = options[:supported_os] || meta_supported_os
      models = Array(options[:hardwaremodels] || 'x86_64')
      @known[[supported, models, version, spec_facts_os_filter, key(:os)].inspect] ||=
        Bunraku::Spec::FactsDatabase.new(version, spec_facts_os_filter).systems(supported, models)
                                    .to_h { |name, facts| [name, complete(name, facts)] }
    end

    def register_custom_fact(name, value, options)
      @known.clear
      @custom_facts[key(name)] = CustomFact.new(value, options)
    end

    # The name of a fact, as this suite wants it.
    def key(name)
      RSpec.configuration.facterdb_string_keys ? name.to_s : name.to_sym
    end

    def spec_facts_os_filter
      ENV.fetch('SPEC_FACTS_OS', nil)
    end

    def metadata
      raise "there is no metadata.json in #{Dir.pwd}" unless @metadata || FileTest.file?('metadata.json')

      @metadata ||= JSON.parse(File.open('metadata.json', 'r:bom|utf-8', &:read))
    end

    def meta_supported_os
      supported = metadata['operatingsystem_support']
      supported.is_a?(Array) ? supported : raise('metadata.json has no list operatingsystem_support')
    end

    def reset
      [@custom_facts, @known].each(&:clear)
      @metadata = nil
    end

    private

    def common_facts
      @common_facts ||= {
        rubysitedir: RbConfig::CONFIG['sitelibdir'], rubyversion: RUBY_VERSION, puppetversion: Puppet.version,
        augeasversion: augeas_version
      }.compact
    end

    def augeas_version
      require 'augeas'
      Augeas.open(nil, nil, Augeas::NO_MODL_AUTOLOAD) { |augeas| augeas.get('/augeas/version') }
    rescue LoadError
      nil
    end

    def complete(system, recorded)
      facts = recorded.merge(common_facts.transform_keys(&:to_s)).transform_keys { |name| key(name) }
      @custom_facts.each do |name, fact|
        next unless fact.for?(system)

        value = fact.value.respond_to?(:call) ? fact.value.call(system, facts) : fact.value
        facts[name] = fact.options[:merge_facts] ? merged(facts[name], value) : value
      end
      facts
    end

    def merged(old, new)
      return old.merge(new) { |_, own, other| merged(own, other) } if old.is_a?(Hash) && new.is_a?(Hash)
      return old | new if old.is_a?(Array) && new.is_a?(Array)

      new.nil? ? old : new
    end
  end
end

RSpec.configure do |rspec|
  rspec.add_setting :default_facter_version, default: Facter.version
  rspec.add_setting :facterdb_string_keys, default: false
end
