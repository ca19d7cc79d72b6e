# frozen_string_literal: true

require 'bunraku/libraries'
require 'puppet/error'
require 'puppet/util/logging'

# Bunraku's own implementation of the interfaces that plugins are written against.
module Puppet
  PUPPETVERSION = Bunraku::Link.ask('version').freeze

  {
    DataTypes: 'datatypes', FileSystem: 'file_system', Functions: 'functions', LookupContext: 'lookup_context',
    Module: 'module', Node: 'node', Parameter: 'parameter', Parser: 'parser', Pops: 'pops', Property: 'property',
    FileServing: 'file_serving', Provider: 'provider', Reports: 'reports', Transaction: 'transaction/report',
    Resource: 'resource', ResourceApi: 'resource_api', Settings: 'settings', Type: 'type'
  }.each { |constant, file| autoload constant, "puppet/#{file}" }

  extend Util::Logging
  @context = {}

  class << self
    def version = PUPPETVERSION
    def minor_version = version[/\A\d+\.\d+/]
    def settings = @settings ||= Settings.new
    def [](name) = settings[name]
    def features = @features ||= Util::Feature.new
    def run_mode = Settings::RunMode.new(self[:run_mode] || 'user')
    def runtime = { facter: Facter }

    def []=(name, value)
      settings[name] = value
    end

    # What the running work has made known, such as `:current_environment`.
    def lookup(key)
      return @context[key] if @context.key?(key)
      return Node::Environment.current if key == :current_environment
      return Parser::Scope.top if key == :global_scope
      return yield if block_given?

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
