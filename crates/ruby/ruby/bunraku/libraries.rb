# frozen_string_literal: true

# Makes Ruby look to a plugin as it does inside Puppet, without the time that loading all of that would take.

autoload :Facter, 'facter'
autoload :PuppetX, 'puppet_x'
autoload :SemanticPuppet, 'semantic_puppet'

module Bunraku
  # Puppet has loaded much of Ruby's library before any plugin runs, and plugins rely on that. Here each part loads at
  # its first use.
  module Libraries
    CONSTANTS = {
      Base64: 'base64', Benchmark: 'benchmark', CGI: 'cgi', Date: 'date', DateTime: 'date', Digest: 'digest',
      ERB: 'erb', Etc: 'etc', FileUtils: 'fileutils', Find: 'find', Forwardable: 'forwardable', Gem: 'rubygems',
      IPAddr: 'ipaddr', JSON: 'json', Monitor: 'monitor', Net: 'net/http', Open3: 'open3', OpenSSL: 'openssl',
      OpenStruct: 'ostruct', OptionParser: 'optparse', PP: 'pp', Pathname: 'pathname', Psych: 'yaml',
      RbConfig: 'rbconfig', Resolv: 'resolv', SecureRandom: 'securerandom', Set: 'set', Shellwords: 'shellwords',
      SimpleDelegator: 'delegate', Singleton: 'singleton', Socket: 'socket', StringIO: 'stringio',
      StringScanner: 'strscan', TCPSocket: 'socket', Tempfile: 'tempfile', Timeout: 'timeout', UDPSocket: 'socket',
      URI: 'uri', YAML: 'yaml', Zlib: 'zlib'
    }.freeze

    # Not `autoload`, which would start a library again from the middle of one of its own files.
    module MissingConstants
      def const_missing(name)
        return super unless CONSTANTS.key?(name) && !Object.const_defined?(name)

        name == :Gem ? Loader.load_gems : require(CONSTANTS[name])
        Object.const_defined?(name) ? Object.const_get(name) : super
      end
    end
    ::Module.prepend(MissingConstants)

    # Methods that those libraries add to Ruby's own classes. Each stands in until its first call.
    METHODS = {
      Object => {
        to_yaml: 'yaml', to_json: 'json', pretty_inspect: 'pp', URI: 'uri', Pathname: 'pathname', JSON: 'json'
      },
      Enumerable => { to_set: 'set' },
      String => { shellescape: 'shellwords', shellsplit: 'shellwords' },
      Array => { shelljoin: 'shellwords' },
      Time => {
        iso8601: 'time', xmlschema: 'time', httpdate: 'time', rfc2822: 'time', to_date: 'date', to_datetime: 'date'
      },
      Time.singleton_class => { parse: 'time', strptime: 'time', iso8601: 'time' },
      Dir.singleton_class => { mktmpdir: 'tmpdir', tmpdir: 'tmpdir' }
    }.freeze

    METHODS.each do |owner, methods|
      methods.reject { |name, _| owner.method_defined?(name) }.each do |name, feature|
        stand_in = Module.new
        stand_in.define_method(name) do |*arguments, **options, &block|
          stand_in.remove_method(name)
          require feature
          send(name, *arguments, **options, &block)
        end
        owner.include(stand_in)
      end
    end
  end
end

# Ruby 3.2 dropped these, and Puppet puts them back.
[File, Dir].each { |owner| owner.singleton_class.alias_method(:exists?, :exist?) }

# Puppet gives every object these.
class Object
  def meta_def(name, &block)
    define_singleton_method(name, &block)
  end

  def meta_eval(&block)
    singleton_class.instance_eval(&block)
  end

  def meta_undef(name)
    singleton_class.remove_method(name)
  end
end

# Plugins mark their messages for translation.
module Kernel
  private

  def _(message)
    message
  end

  def n_(one, many, count)
    count == 1 ? one : many
  end
end
