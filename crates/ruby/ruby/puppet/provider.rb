# frozen_string_literal: true

require 'puppet/confiner'
require 'puppet/provider/command'
require 'puppet/provider/commands'

module Puppet
  # The parent of every provider. A provider is a class, and each resource has an instance.
  class Provider
    include Util
    include Util::Errors
    include Util::Logging
    extend Util
    extend Util::Errors
    extend Util::Logging
    extend Commands
    extend Confiner

    autoload :Exec, 'puppet/provider/exec'
    autoload :NameService, 'puppet/provider/nameservice'
    autoload :Package, 'puppet/provider/package'
    autoload :ParsedFile, 'puppet/provider/parsedfile'

    class << self
      attr_accessor :resource_type, :doc
      attr_writer :source

      def belong_to(type, name)
        @name = name
        initvars
        self.resource_type = type
        type.features.each do |feature|
          define_singleton_method(:"#{feature}?") { offers?(feature) } unless respond_to?(:"#{feature}?")
          define_method(:"#{feature}?") { self.class.offers?(feature) } unless method_defined?(:"#{feature}?")
        end
      end

      def defaultfor(facts)
        confine_collection.defaults << facts
      end

      def notdefaultfor(facts)
        confine_collection.exceptions << facts
      end

      def default?
        !confine_collection.default_match.nil?
      end

      def specificity
        (confine_collection.default_match.to_h.size * 100) + ancestors.grep(Class).size
      end

      def name
        @name || super
      end

      def initvars
        @commands = {}
      end

      def desc(text)
        self.doc = text
      end

      def source
        @source || name
      end

      def instances
        raise(DevError, "the provider #{name} cannot list what the machine has")
      end

      def has_features(*names)
        declared_features.concat(names.flatten.map(&:to_sym))
      end
      alias has_feature has_features
      def declared_feature?(name)
        declared_features.include?(name.to_sym)
      end

      def features
        (resource_type.features | declared_features).select { |each| feature?(each) }.sort
      end

      def satisfies?(*names)
        names.flatten.all? { |each| feature?(each) }
      end

      # Bunraku knows for itself what a built-in provider supports.
      def supports_parameter?(attribute)
        return true if resource_type.native_provider?(self)

        attribute = resource_type.attrclass(attribute) unless attribute.is_a?(Class)
        required = attribute.required_features
        required.nil? || satisfies?(*required)
      end

      # A provider may answer for a feature with a method of its own.
      def feature?(name)
        respond_to?(:"#{name}?") ? !!public_send(:"#{name}?") : offers?(name)
      end

      # Whether it declares the feature, or has the methods for it.
      def offers?(name)
        return true if declared_feature?(name)

        needed = resource_type.feature_methods[name.to_sym]
        needed ? needed.all? { |method| method_defined?(method) } : false
      end

      # A reader and a writer for each attribute, on the property hash.
      def mk_resource_methods
        (resource_type.validproperties + resource_type.parameters - [:name]).each do |attribute|
          define_method(attribute) { @property_hash[attribute].nil? ? :absent : @property_hash[attribute] }
          define_method(:"#{attribute}=") { |value| @property_hash[attribute] = value }
        end
      end

      private

      def declared_features
        @declared_features ||= []
      end
    end

    attr_accessor :resource

    # Takes a resource, or a hash of what was found on the machine.
    def initialize(given = nil)
      @property_hash = given.is_a?(Hash) ? given : {}
      @resource = given unless given.is_a?(Hash)
    end

    %i[command execute execpipe feature? features satisfies? declared_feature?].each do |method|
      define_method(method) { |*arguments, &block| self.class.public_send(method, *arguments, &block) }
    end

    def name
      @property_hash[:name] || resource&.name or raise DevError, 'a provider has neither a resource nor a name'
    end

    def get(name)
      @property_hash[name.to_sym] || :absent
    end

    def set(values)
      values.each { |name, value| @property_hash[name.to_sym] = value }
    end

    def clear
      @resource = nil
    end

    def flush
      nil
    end

    def to_s
      "#{resource}(provider=#{self.class.name})"
    end
    alias inspect to_s
    def <=>(other)
      (self.class.name.to_s <=> other.class.name.to_s if other.is_a?(Provider))
    end

    private

    def log_source
      resource&.path
    end
  end
end
