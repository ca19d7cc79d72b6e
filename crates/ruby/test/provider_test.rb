# frozen_string_literal: true

require_relative 'helper'
require 'bunraku/prefetcher'

# How a provider is chosen, and what it is given.
class ProviderTest < HostTest
  def setup
    super
    answer('fact') { |name| { 'os.family' => 'Debian', 'os.name' => 'Ubuntu' }[name] }
  end

  def obstacle(tests)
    provider = new_type.provide(:confined)
    provider.confine(tests)
    provider.confine_collection.obstacle
  end

  def test_a_confine_says_why_it_does_not_hold
    assert_nil obstacle('os.family' => %i[redhat debian], true: -> { 1 }, exists: folder, feature: :posix)
    assert_equal 'os.family is not redhat', obstacle('os.family' => :redhat)
    assert_equal '/no/such is missing', obstacle(exists: '/no/such')
    assert_equal 'the feature microsoft_windows is missing', obstacle(feature: :microsoft_windows)
    assert_equal 'a condition of its own does not hold', obstacle(false: true)
  end

  def test_the_most_specific_suitable_default_wins
    type = new_type
    type.provide(:plain)
    type.provide(:family).defaultfor('os.family' => :debian)
    type.provide(:exact).defaultfor('os.family' => :debian, 'os.name' => /ubuntu/)
    type.provide(:unsuitable) { confine false: true }.defaultfor('os.family' => :debian, 'os.name' => :ubuntu)
    assert_equal :exact, type.new(name: 'a')[:provider]
    assert_fails(ArgumentError, "no provider 'other'") { type.new(name: 'a', provider: 'other') }
  end

  def test_a_provider_becomes_suitable_when_its_program_arrives
    provider = new_type.provide(:tool)
    provider.commands(tool: "#{folder}/tool")
    refute_predicate provider, :suitable?
    assert_raises(Puppet::MissingCommand) { provider.tool }
    write('tool', "#!/bin/sh\necho \"<$1>\"\n", 0o755)
    assert_predicate provider, :suitable?
    assert_equal "<a; b>\n", provider.new.tool('a; b')
  end

  def test_a_command_does_not_replace_a_method_of_its_name
    type = new_type
    type.provide(:parent).define_singleton_method(:tool) { 'the method' }
    child = type.provide(:child, parent: :parent) { commands tool: '/bin/sh' }
    assert_equal ['the method', '/bin/sh'], [child.tool, child.command(:tool)]
  end

  def test_a_confine_that_has_held_is_not_run_again
    answers = [false, true]
    provider = new_type.provide(:patient) { confine true: -> { answers.shift } }
    assert_equal [false, true, true], Array.new(3) { provider.suitable? }
  end

  def test_a_provider_may_answer_for_a_feature_itself
    type = new_type { feature :sorting, '' }
    assert type.provide(:able) { define_singleton_method(:sorting?) { true } }.satisfies?(:sorting)
  end

  def test_what_is_listed_has_every_property
    type = new_type { newproperty(:size) }
    type.provide(:lister).define_singleton_method(:instances) { [new(name: 'a', size: 5)] }
    type.provider(:lister).mk_resource_methods
    assert_equal 5, type.instances.first.property(:size).retrieve
  end

  def test_an_ensure_with_values_of_its_own_has_the_usual_default
    type = new_type do
      ensurable { newvalue(:present) }
      newproperty(:size)
    end
    assert_equal [:present, nil], [type.new(name: 'a', size: 1)[:ensure], type.new(name: 'b')[:ensure]]
  end

  def test_a_plugin_applies_a_resource_of_a_modules_type
    type = new_type { newproperty(:size) }
    sizes = []
    type.provide(:keeper) do
      define_method(:size) { sizes.last }
      define_method(:size=) { |size| size.negative? ? raise('too small') : sizes << size }
    end
    outcomes = [1, 1, -1].map do |size|
      resource = Puppet::Resource.new(type.name, 'a', parameters: { size: size })
      Puppet::Resource.indirection.save(resource).last.resource_statuses[resource.ref].events.map(&:status)
    end
    assert_equal [[['success'], [], ['failure']], [1]], [outcomes, sizes]
  end

  def test_an_attribute_that_needs_a_missing_feature_is_dropped
    type = new_type do
      feature :holdable, '', methods: [:hold]
      newproperty(:held, required_features: :holdable)
    end
    type.provide(:unable)
    type.provide(:able) { define_method(:hold) { nil } }
    assert_nil type.new(name: 'a', held: 'yes', provider: :unable)[:held]
    assert_equal 'yes', type.new(name: 'a', held: 'yes', provider: :able)[:held]
  end

  def prefetcher_of(type, names)
    prefetcher = Bunraku::Prefetcher.new
    resources = names.map { |name| prefetcher.add(type.new(name: name)) }
    resources.each { |resource| prefetcher.prepare(resource) }
    [prefetcher, resources.last]
  end

  def test_a_provider_prefetches_all_its_resources_once
    calls = []
    type = new_type
    type.provide(:batch).define_singleton_method(:prefetch) { |resources| calls << resources.keys }
    prefetcher, resource = prefetcher_of(type, %w[a b])
    assert_equal [%w[a b]], calls
    assert_nil prefetcher.failure(resource)
  end

  def test_a_failed_prefetch_fails_every_resource_of_the_provider
    type = new_type
    type.provide(:broken).define_singleton_method(:prefetch) { |_| raise 'no database' }
    prefetcher, resource = prefetcher_of(type, %w[a b])
    assert_equal 'its provider could not read the present state: no database', prefetcher.failure(resource)
  end
end
