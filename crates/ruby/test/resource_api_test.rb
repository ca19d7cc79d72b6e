# frozen_string_literal: true

require_relative 'helper'

# Types that are declared as a schema.
class ResourceApiTest < HostTest
  DataType = Struct.new(:text) do
    def instance?(value)
      value.nil? ? text.start_with?('Optional') : text.include?(value.class.name)
    end
  end

  ATTRIBUTES = {
    name: { type: 'String', behaviour: :namevar },
    ensure: { type: 'String', default: 'present' },
    size: { type: 'Integer' },
    zone: { type: 'Optional[String]', behaviour: :init_only },
    id: { type: 'String', behaviour: :read_only }
  }.freeze

  # Has one disk, and notes what it is asked to do.
  class Disks < Puppet::ResourceApi::SimpleProvider
    def calls
      @calls ||= []
    end

    def get(_context)
      [{ name: 'old', ensure: 'present', size: 1, zone: 'a', id: 'x' }]
    end

    def create(_context, name, should)
      calls << [:create, name, should]
    end

    def update(_context, name, should)
      calls << [:update, name, should[:size]]
    end

    def delete(_context, name)
      raise("#{name} is in use")
    end
  end

  def setup
    super
    answer('type.parse') { |text| DataType.new(text) }
    answer('type.mismatch') { |type, value, _subject| "must be #{type.text}" unless type.instance?(value) }
    Puppet[:strict] = :error
    @type = Puppet::ResourceApi.register_type(name: name, attributes: ATTRIBUTES,
                                              autorequire: { file: ['$zone', '/x'] })
    provider = @provider = Disks.new
    @type.define_singleton_method(:my_provider) { provider }
  end

  def test_values_are_checked_against_the_schema
    assert_fails(Puppet::Error, 'size: must be Integer') { @type.new(name: 'a', size: 'big') }
    assert_fails(Puppet::ResourceError, 'read, but not set') { @type.new(name: 'a', id: 'y') }
  end

  def test_what_the_provider_does_not_list_is_absent
    assert_equal({ name: 'new', ensure: :absent }, @type.new(name: 'new').retrieve.parameters)
    assert_equal 1, @type.new(name: 'old').retrieve[:size]
    assert_equal ['old'], @type.instances.map(&:title)
  end

  def test_a_flush_creates_or_updates_the_whole_resource
    @type.new(name: 'new', size: 2).flush
    @type.new(name: 'old', size: 3).flush
    assert_equal [[:create, 'new', { name: 'new', size: 2, ensure: 'present' }], [:update, 'old', 3]], @provider.calls
  end

  def test_nothing_is_set_without_a_needed_value_or_with_a_late_change
    assert_fails(Puppet::ResourceError, 'needs a value for size') { @type.new(name: 'new').flush }
    assert_fails(Puppet::ResourceError, 'zone can be set only') { @type.new(name: 'old', size: 1, zone: 'b').flush }
    assert_empty @provider.calls
  end

  def test_a_failure_in_the_provider_is_logged_and_fails_the_resource
    assert_fails(Puppet::Error, 'reported a failure') { @type.new(name: 'old', ensure: 'absent').flush }
    assert_equal ['err: old: deleting failed: old is in use'], log
  end

  def test_a_dollar_in_an_automatic_relationship_names_an_attribute
    block = @type.automatic_relations[:require][:file]
    assert_equal ['/z', '/x'], @type.new(name: 'a', zone: '/z').instance_eval(&block)
  end
end
