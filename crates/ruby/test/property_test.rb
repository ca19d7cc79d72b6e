# frozen_string_literal: true

require_relative 'helper'
require 'bunraku/applied'
require 'bunraku/prefetcher'

# Properties, and the steps in which Bunraku applies a resource.
class PropertyTest < HostTest
  def property(should, **options)
    new_type { newproperty(:level, options) }.new(name: 'a', level: should).property(:level)
  end

  # A resource whose provider keeps its state in the hash `machine`.
  def applied(machine, **attributes)
    type = new_type { newproperty(:level) }
    type.ensurable
    type.provide(:hash) do
      define_method(:exists?) { machine.key?(:level) }
      define_method(:create) { machine[:level] = resource[:level] }
      define_method(:level) { machine.fetch(:level) }
      define_method(:level=) { |value| machine[:level] = value }
    end
    Bunraku::Applied.new(type.new(name: 'a', **attributes), Bunraku::Prefetcher.new)
  end

  def test_any_of_several_values_will_do_and_the_first_is_wanted
    level = property([1, 2])
    assert_equal 1, level.should
    assert_equal([true, true, false], [2, '2', 3].map { |current| level.insync?(current) })
  end

  def test_with_array_matching_all_the_order_counts
    level = property([1, 2], array_matching: :all)
    assert_equal([true, false, false, false], [[1, 2], [2, 1], [1], 1].map { |current| level.insync?(current) })
  end

  def test_trying_other_values_leaves_the_desired_one
    level = property(1)
    assert level.insync_values?(5, 5)
    assert_equal 1, level.should
  end

  def test_a_list_adds_to_the_present_members_unless_it_is_inclusive
    type = new_type do
      newproperty(:groups, parent: Puppet::Property::List)
      newparam(:membership)
    end
    type.provide(:fixed) { define_method(:groups) { 'c,a' } }
    assert_equal 'a,b,c', type.new(name: 'a', groups: %w[b a])[:groups]
    assert_equal 'a,b', type.new(name: 'a', groups: %w[b a], membership: :inclusive)[:groups]
  end

  def test_ensure_comes_first_and_defaults_to_present_when_a_property_is_managed
    machine = {}
    resource = applied(machine, level: 3)
    desired = resource.properties.map { |property| property.values_at('name', 'desired') }
    assert_equal [['ensure', :present], ['level', 3]], desired
    assert_equal :absent, resource.retrieve('level')
    assert_equal 'created', resource.sync('ensure')
    assert_equal({ level: 3 }, machine)
  end

  def test_a_change_is_announced_and_then_made
    machine = { level: 1 }
    resource = applied(machine, level: 3)
    resource.properties
    assert resource.in_sync('ensure')
    refute resource.in_sync('level')
    assert_equal %w[1 3], resource.announce('level')['shown']
    assert_equal({ level: 1 }, machine)
    assert_equal 'changed 1 to 3', resource.sync('level')
    assert_equal({ level: 3 }, machine)
  end

  def test_a_secret_reaches_neither_the_announcement_nor_the_message
    resource = applied({ level: 'old' }, level: 'new')
    resource.resource.property(:level).sensitive = true
    resource.properties
    assert_equal %w[[redacted] [redacted]], resource.announce('level')['shown']
    assert_nil resource.sync('level')
  end

  def test_automatic_relationships_name_only_known_types
    Puppet::Type.newtype(:neighbour)
    resource = applied({}, before: 'File[/b]')
    resource.resource.class.autorequire(:neighbour) { [self[:name], nil] }
    resource.resource.class.autorequire(:class) { 'ignored' }
    assert_equal [%w[require neighbour[a]], %w[before File[/b]]], resource.automatic
  end
end
