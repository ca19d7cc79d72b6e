# frozen_string_literal: true

require 'bunraku/libraries'
require 'puppet/error'
require 'puppet/util/logging'

# Bunraku's own implementation of the interfaces that plugins are written against.
module Puppet
  PUPPETVERSION = Bunraku::Link.ask('version').freeze

  {
    Application: 'application', Coercion: 'coercion', Confiner: 'provider', Context: 'context',
    DataTypes: 'datatypes', FileServing: 'file_serving',
    FileSystem: 'file_system', Functions: 'functions', HTTP: 'http', LookupContext: 'lookup_context', Module: 'module',
    Network: 'network/http_pool', Node: 'node', Parameter: 'parameter', Parser: 'parser', Pops: 'pops',
    Property: 'property', Provider: 'provider', Relationship: 'relationship', Reports: 'reports', Resource: 'resource',
    ResourceApi: 'resource_api', SELFileContext: 'type/file/selcontext', Settings: 'settings', SSL: 'ssl',
    Transaction: 'transaction/report', Type: 'type'
  }.each { |constant, file| autoload constant, "puppet/#{file}" }

  extend Util::Logging

  # Puppet's own differs only in the encoding of names, which is UTF-8 here anyway.
  def self.const_missing(name)
    name == :Etc ? const_set(:Etc, ::Etc) : super
  end
  @context = {}

  class << self
    def version
      PUPPETVERSION
    end

    def minor_version
      version[/\A\d+\.\d+/]
    end

    def settings
      @settings ||= Settings.new
    end

    def [](name)
      settings[name]
    end

    def features
      @features ||= Util::Feature.new
    end

    def run_mode
      Settings::RunMode.new(self[:run_mode] || 'user')
    end

    def initialize_settings(*)
      nil
    end

    # What to give `override` for other settings. A host serves one environment, so nothing changes with them.
    def base_context(_settings)
      {}
    end

    # The services that plugins share: `:facter` and `:http`.
    def runtime
      @runtime ||= Hash.new do |services, name|
        raise ArgumentError, "Puppet.runtime[#{name.inspect}] does not exist" unless %i[facter http].include?(name)

        services[name] = name == :http ? HTTP::Client.new : Facter
      end
    end

    def []=(name, value)
      settings[name] = value
    end

    # What the running work has made known, such as `:current_environment`.
    def lookup(key)
      return @context[key] if @context.key?(key)
      return Node::Environment.current if key == :current_environment
      return Parser::Scope.top if key == :global_scope
      return SSL::SSLProvider.new.load_context if key == :ssl_context && SSL::SSLProvider.enrolled?
      return runtime[:http].create_session if key == :http_session
      return yield if block_given?
      return Context::TrustedInformation.new(Parser::Scope.top['trusted']) if key == :trusted_information

      raise Error, "Puppet.lookup(#{key.inspect}) is not among Bunraku's plugin interfaces"
    end

    def override(bindings, _description = '')
      outer = @context
      @context = outer.merge(bindings)
      yield
    ensure
      @context = outer
    end
  end
end

require 'puppet/util'
