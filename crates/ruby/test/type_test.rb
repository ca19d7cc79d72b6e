# frozen_string_literal: true

require_relative 'helper'

# Types, and how a resource gets its attributes.
class TypeTest < HostTest
  def test_the_title_fills_the_namevar_unless_it_is_given
    type = Puppet::Type.newtype(:by_path) { newparam(:path, namevar: true) }
    assert_equal '/a', type.new(title: '/a')[:name]
    assert_equal '/b', type.new(title: '/a', path: '/b')[:name]
    assert_equal 'By_path[/a]', type.new(title: '/a', path: '/b').ref
  end

  def test_title_patterns_fill_several_namevars
    type = new_type do
      newparam(:port, namevar: true)
      define_singleton_method(:title_patterns) { [[/\A(\w+):(\d+)\z/, [[:name], [:port, :to_i.to_proc]]]] }
    end
    assert_equal ['web', 80], type.new(title: 'web:80').uniqueness_key
    assert_fails(Puppet::Error, 'fits none of the patterns') { type.new(title: 'web') }
  end

  def test_a_value_is_validated_and_then_munged
    type = new_type do
      newparam(:size) do
        validate { |value| raise ArgumentError, 'not digits' unless value.match?(/\A\d+\z/) }
        munge { |value| Integer(value, 10) }
      end
    end
    assert_equal 12, type.new(name: 'a', size: '12')[:size]
    assert_fails(ArgumentError, 'size: not digits') { type.new(name: 'a', size: 'big') }
    assert_fails(Puppet::Error, "no attribute 'colour'") { type.new(name: 'a', colour: 'red') }
  end

  def test_names_become_symbols_and_patterns_keep_their_text
    type = new_type do
      newparam(:state) do
        newvalues(/\A\w+\z/, :on)
        aliasvalue(:yes, :on)
      end
    end
    assert_equal([:on, :on, 'other'], %w[on yes other].map { |state| type.new(name: 'a', state: state)[:state] })
    assert_fails(ArgumentError, '"a b" is not allowed') { type.new(name: 'a', state: 'a b') }
  end

  def test_a_default_sees_the_given_attributes_and_false_is_no_default
    type = new_type do
      newparam(:home) { defaultto { "/home/#{resource[:login]}" } }
      newparam(:login)
      newparam(:force) { defaultto false }
    end
    assert_equal({ name: 'a', login: 'ann', home: '/home/ann', loglevel: :notice },
                 type.new(name: 'a', login: 'ann').to_hash)
  end

  def test_the_whole_resource_is_validated_unless_values_are_deferred
    type = new_type { validate { raise Puppet::Error, 'never right' } }
    assert_fails(Puppet::Error, 'never right') { type.new(name: 'a') }
    deferred = { tag: Bunraku::DeferredValue.new(nil, 0, 'tag') }
    assert_equal 'a', type.new(Puppet::Resource.new(name, 'a', parameters: deferred)).name
  end

  def test_a_sensitive_attribute_is_redacted
    type = new_type { newparam(:password) }
    given = Puppet::Resource.new(name, 'a', parameters: { password: 'x' }, sensitive_parameters: ['password'])
    assert_equal 'is [redacted]', type.new(given).parameter(:password).format('is %s', 'x')
  end

  def test_a_type_is_loaded_from_a_module_at_first_need
    write('lib/puppet/type/lazy.rb', 'Puppet::Type.newtype(:lazy) { newparam(:name) }')
    Bunraku::Loader.plugin_folders = ["#{folder}/lib"]
    assert_equal :lazy, Puppet::Type.type('Lazy').name
    assert_nil Puppet::Type.type(:unknown)
    assert_nil Puppet::Type.type('../type/lazy')
  end
end
