# frozen_string_literal: true

require_relative 'helper'

# Where `require` finds things.
class LoaderTest < HostTest
  BUILT_IN_TYPES = %w[exec file group host package schedule service ssh_authorized_key sshkey user].freeze

  Loader = Bunraku::Loader

  def test_the_first_module_with_a_file_wins
    first = write('a/puppet_x/both.rb', '')
    write('b/puppet_x/both.rb', '')
    Loader.plugin_folders = ["#{folder}/a", "#{folder}/b"]
    assert_equal first, Loader.plugin_file('puppet_x/both')
    assert require('puppet_x/both')
    refute require('puppet_x/both')
    assert_includes $LOADED_FEATURES, File.realpath(first)
  end

  def test_a_folder_that_anyone_may_write_to_is_left_out
    write('open/puppet_x/planted.rb', '')
    File.chmod(0o777, "#{folder}/open")
    Loader.plugin_folders = ["#{folder}/open"]
    assert_nil Loader.plugin_file('puppet_x/planted')
    assert_raises(LoadError) { require 'puppet_x/planted' }
  end

  def test_our_source_comes_before_that_of_a_module
    write('lib/puppet/util/retry_action.rb', "raise 'the copy of the module'")
    Loader.plugin_folders = ["#{folder}/lib"]
    require 'puppet/util/retry_action'
    assert_equal '<bunraku>/puppet/util/retry_action.rb',
                 Puppet::Util::RetryAction.method(:retry_action).source_location.first
  end

  def test_the_puppet_gem_is_never_loaded
    write('gems/puppet-8.10.0/lib/puppet/face.rb', '')
    $LOAD_PATH << "#{folder}/gems/puppet-8.10.0/lib"
    error = assert_raises(LoadError) { require 'puppet/face' }
    assert_equal 'puppet/face', error.path
  end

  def test_every_source_loads_by_its_name
    require 'puppet/type'
    require 'puppet/type/native/defaults'
    properties = Puppet::Type::Native::Defaults::BY_TYPE.values.flat_map(&:keys).map(&:to_s)
    properties += %w[mode enable mark package_settings gid groups members password host_aliases source]
    roles = properties.to_h { |name| [name, 'property'] }.merge('name' => 'namevar')
    attributes = roles.map { |name, role| { 'name' => name, 'role' => role } }
    description = { 'attributes' => attributes, 'providers' => [], 'features' => {} }
    answer('type.native') { |type| description if BUILT_IN_TYPES.include?(type) }
    features = Dir.glob('{puppet,facter}/**/*.rb', base: SOURCES).map { |file| file.delete_suffix('.rb') }
    # Parts such as puppet/type/values are loaded by their parents.
    %w[puppet/type puppet/provider puppet/pops/types puppet/resource_api facter].each { |parent| require parent }
    features.each { |feature| require feature }
    assert_empty features.map { |feature| "#{feature}.rb" } - $LOADED_FEATURES
  end
end
