# frozen_string_literal: true

require_relative 'helper'
require 'bunraku/resource_list'

# Searches of the catalog, held against those of a plain array.
class ResourceListTest < HostTest
  Wanted = Puppet::Type.newtype(:wanted) { newparam(:name) }
  Child = Puppet::Type.newtype(:wanted_child, parent: Wanted) { newparam(:name) }
  Other = Puppet::Type.newtype(:unwanted) { newparam(:name) }
  SEARCHES = %i[select filter find_all filter_map find detect any? map collect each reject count].freeze

  def resources
    @resources ||= [Other, Wanted, Child, Other, Wanted].each_with_index.map { |type, n| type.new(name: "r#{n}") }
  end

  # Gives whether the block has a guard. Each search must give, and the block see, what it does with a plain array.
  def compare(&block)
    SEARCHES.each do |search|
      outcomes = [resources, Bunraku::ResourceList.new(resources)].map do |list|
        @seen = []
        [list.public_send(search, &block), @seen]
      end
      assert_equal(*outcomes, search)
    end
    !Bunraku::TypeGuard.of(block).nil?
  end

  def see(resource)
    @seen << resource
    resource[:name] > 'r1' && resource[:name]
  end

  def test_a_block_that_begins_with_a_test_of_the_type_is_spared_the_others
    assert(compare { |r| r.is_a?(Puppet::Type.type(:wanted)) && see(r) })
    assert(compare { |r| see(r) if r.instance_of?(Wanted) })
    assert(compare { |r| r.is_a?(Puppet::Type::Wanted) })
    assert(compare do |r|
      next unless r.is_a?(Puppet::Type.type(:wanted))

      name = see(r)
      name && name.upcase
    end)
  end

  def test_any_other_block_sees_every_resource
    refute(compare { |r| r.is_a?(Wanted) || see(r) })
    refute(compare { |r| see(r) unless r.is_a?(Wanted) })
    refute(compare { |r| r.is_a?(Wanted) ? see(r) : @seen << :other })
    refute(compare { |r| see(r) && r.is_a?(Wanted) })
  end

  def test_a_test_of_something_else_is_no_guard
    outer = resources[1]
    refute(compare { |r| outer.is_a?(Wanted) && see(r) })
    refute(compare { |r| (r.is_a?(Wanted) && see(r)) || see(outer) })
    refute(compare { |r| r.eql?(Wanted) && see(r) })
    refute(compare(&:name))
  end

  def test_a_list_that_has_changed_is_searched_anew
    list = Bunraku::ResourceList.new(resources)
    search = -> { list.select { |r| r.is_a?(Wanted) }.map(&:name) }
    assert_equal %w[r1 r2 r4], search.call
    list.rotate!(2)
    assert_equal %w[r2 r4 r1], search.call
  end

  def test_a_type_that_is_missing_fails_as_ever
    list = Bunraku::ResourceList.new(resources)
    assert_raises(TypeError) { list.select { |r| r.is_a?(Puppet::Type.type(:no_such_type)) } }
    assert_raises(NameError) { list.select { |r| r.is_a?(Puppet::NoSuchType) } }
  end
end
