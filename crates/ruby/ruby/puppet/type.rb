# frozen_string_literal: true

require 'puppet/parameter'
require 'puppet/property'
require 'puppet/type/attributes'
require 'puppet/type/relations'
require 'puppet/type/providers'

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
        name = name.to_s.downcase.to_sym
        return TYPES[name] if TYPES.key?(name) || !name.match?(/\A\w+\z/)

        Bunraku::Loader.plugin_file("puppet/type/#{name}")&.then { |file| require file }
        TYPES[name]
      end

      def desc(text) = self.doc = text
      def isomorphic? = @isomorphic != false
      def to_s = name ? "Puppet::Type::#{name.to_s.capitalize}" : 'Puppet::Type'
      alias inspect to_s

      # Every type applies to hosts; devices are not supported.
      %i[apply_to_device apply_to_host apply_to_all].each { |word| define_method(word) { nil } }

      def validate(&) = define_method(:validate, &)
    end
  end
end
