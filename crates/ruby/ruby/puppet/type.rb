# frozen_string_literal: true

# Types and providers use names such as $CHILD_STATUS without asking for them.
require 'English'
require 'puppet/parameter'
require 'puppet/property'
require 'puppet/type/attributes'
require 'puppet/type/relations'
require 'puppet/type/providers'
require 'puppet/type/values'
require 'puppet/type/lifecycle'

module Puppet
  # The parent of every resource type. A type is a class, and a resource is an instance.
  class Type
    include Util
    include Util::Errors
    include Util::Logging
    extend Util
    extend Util::Errors
    extend Util::Logging
    extend Attributes
    extend Relations
    extend Providers
    include Values
    include Lifecycle

    autoload :Native, 'puppet/type/native'

    TYPES = {} # rubocop:disable Style/MutableConstant

    class << self
      attr_reader :name
      attr_accessor :doc, :self_refresh
      attr_writer :isomorphic

      def newtype(name, options = {}, &block)
        name = name.to_s.downcase.to_sym
        type = Class.new(options[:parent] || Type)
        type.instance_variable_set(:@name, name)
        type.self_refresh = options[:self_refresh]
        constant = name.to_s.capitalize
        Type.send(:remove_const, constant) if Type.const_defined?(constant, false) && !Type.autoload?(constant)
        Type.const_set(constant, type) unless Type.const_defined?(constant, false)
        TYPES[name] = type
        type.class_eval(&block) if block
        type
      end

      # Loads it at first need. Nothing if there is no such type.
      def type(name)
        TYPES[name] || Type.load_type(name.to_s.downcase.to_sym)
      end

      def load_type(name)
        return TYPES[name] if TYPES.key?(name) || !name.match?(/\A\w+\z/)

        Native.define(name) || Bunraku::Loader.require_plugin("puppet/type/#{name}")
        TYPES[name]
      end

      # What the machine has, as resources.
      def instances
        raise DevError, "the type #{name} has no providers, so its resources cannot be listed" if provider_hash.empty?

        default_first = [*defaultprovider] | suitableprovider
        listed = default_first.uniq(&:source).flat_map(&:instances)
        by_title = listed.group_by { |found| found.respond_to?(:title) ? found.title : found.name }
        by_title.map { |title, (found)| new(title: title, name: found.name, provider: found).with_all_properties }
      end

      # Puppet::Type::Exec, or Puppet::Type::Group::ProviderGroupadd, is there as soon as it is named.
      def const_missing(constant)
        found = equal?(Type) ? type(constant) : constant[/\AProvider(\w+)/, 1]&.then { |one| provider(one.downcase) }
        found || super
      end

      def native?
        false
      end

      def native_provider?(_provider)
        false
      end

      # stdlib's facts make a resource in this way.
      %i[package service].each { |name| define_method(:"new#{name}") { |given| Type.type(name).new(given) } }

      def needs_ensure_retrieved
        true
      end

      def self_refresh?
        self_refresh ? true : false
      end

      def desc(text)
        self.doc = text
      end

      def isomorphic?
        @isomorphic != false
      end

      def to_s
        name ? "Puppet::Type::#{name.to_s.capitalize}" : 'Puppet::Type'
      end
      alias inspect to_s

      # Every type applies to hosts; devices are not supported.
      %i[apply_to_device apply_to_host apply_to_all].each { |word| define_method(word) { nil } }
      def apply_to
        :host
      end

      def validate(&block)
        define_method(:validate, &block)
      end
    end
  end
end
