# frozen_string_literal: true

require 'bunraku/deferred_value'

module Puppet
  class Type
    # A resource's attributes: how they are set, defaulted and read.
    module Values
      attr_reader :original_parameters, :provider
      attr_accessor :catalog, :file, :line, :virtual, :exported
      attr_writer :title

      # Takes a Puppet::Resource, or a hash with a `title` or the namevar.
      def initialize(given)
        given = resource_from(given) if given.is_a?(Hash)
        @parameters = {}
        # Plugins ask for attributes that are not set in their inner loops.
        @real_names = self.class.layout.names
        take_identity(given)
        @original_parameters = with_namevars(given)
        self.class.providify if self.class.providers?
        assign_all_attributes(@original_parameters.dup)
        @original_parameters.delete(name_var)
        validate_resource unless @original_parameters.any? { |_, value| value.is_a?(Bunraku::DeferredValue) }
        set_sensitive_parameters(given.sensitive_parameters.dup)
      end

      def [](name)
        (@parameters[name] || @parameters[@real_names[name] || real_attribute_name(name)])&.value
      end

      def []=(name, value)
        raise Error, "#{name} cannot be set to nil" if value.nil?

        attribute = newattr(@real_names[name] || real_attribute_name(name))
        value.is_a?(Bunraku::DeferredValue) ? attribute&.defer(value) : attribute&.value = value
      rescue StandardError => e
        raise e.exception("#{name}: #{e.message}")
      end

      def parameters
        @parameters.dup
      end

      def parameters_with_value
        @parameters.values.select(&:value)
      end

      def parameter(name)
        @parameters[name.to_sym]
      end

      def propertydefined?(name)
        !property(name).nil?
      end

      def properties
        self.class.validproperties.filter_map { |name| @parameters[name] }
      end

      # So that a plugin which has listed it can ask any property for its present value.
      def with_all_properties
        self.class.validproperties.each { |name| newattr(name) }
        self
      end

      def eachproperty(&block)
        properties.each(&block)
      end

      def eachparameter(&block)
        parameters_with_value.each(&block)
      end

      def should(name)
        property(name)&.should
      end

      def value(name)
        parameter(name)&.value
      end

      def delete(name)
        @parameters.delete(name.to_sym)
      end

      def to_hash
        @parameters.transform_values(&:value)
      end

      def name
        self[:name]
      end

      def title
        @title ||= name
      end

      def uniqueness_key
        self.class.key_attributes.sort.map { |key| self[key] }
      end

      def validate_resource
        (validate if respond_to?(:validate))
      end

      def property(name)
        found = parameter(name)
        found if found.is_a?(Property)
      end

      # The namevar, or false if there are several.
      def name_var
        keys = self.class.layout.keys
        keys.size == 1 && keys.first
      end

      # Gives nil for an attribute that the provider lacks the features for.
      def newattr(name)
        attribute = name.is_a?(Class) ? name : self.class.attrclass(name)
        raise Error, "it has no attribute '#{name}'" unless attribute
        return if provider && !provider.class.supports_parameter?(attribute)

        @parameters[attribute.name] ||= attribute.new(resource: self)
      end

      # A default of false is no default.
      def set_default(name)
        return if @parameters.key?(name) || !self.class.attrclass(name)&.method_defined?(:default)

        attribute = newattr(name)
        return unless attribute

        default = attribute.default
        return @parameters.delete(name) unless default

        attribute.value = default
        attribute.defaulted = true
      end

      # Takes a provider, or the name of one.
      def provider=(chosen)
        if chosen.is_a?(Provider)
          chosen.resource = self
          @provider = chosen
        else
          provider_class = self.class.provider(chosen) or raise ArgumentError, "there is no provider '#{chosen}'"
          @provider = provider_class.new(self)
        end
      end

      private

      def take_identity(given)
        @title = given.title
        @catalog = given.catalog
        @file = given.file
        @line = given.line
        @tags = given.tags.dup
      end

      def real_attribute_name(name)
        self.class.layout.names[name.to_sym] or raise Error, "it has no attribute '#{name}'"
      end

      def resource_from(hash)
        hash = hash.transform_keys(&:to_sym)
        title = hash.delete(:title) || hash[:name] || hash[self.class.key_attributes.first]
        raise Error, 'a resource needs a title or a name' unless title

        details = { catalog: hash.delete(:catalog), sensitive_parameters: hash.delete(:sensitive_parameters) }
        Resource.new(self.class.name.to_s, title, details.merge(parameters: hash.compact))
      end

      # A title fills the namevars that are not given.
      def with_namevars(given)
        values = given.parameters
        values = values.transform_keys { |name| (name == :name && name_var) || name } if values.key?(:name)
        captures_of_title(given.title.to_s).update(values)
      end

      def captures_of_title(title)
        key = self.class.layout.sole_title_key
        return { key => title.dup } if key

        patterns = self.class.title_patterns || []
        return {} if patterns.empty?

        pattern, fields = patterns.find { |candidate, _| candidate.match?(title) }
        raise Error, 'its title fits none of the patterns of its type' unless pattern

        pairs = fields.to_a.zip(pattern.match(title).captures)
        pairs.to_h { |(name, code), text| [name, code ? code.call(text) : text] }.compact
      end

      # The namevar comes first and the provider next, since the code of the other attributes may use them.
      def assign_all_attributes(values)
        key = name_var
        self[key] = values.delete(key) if values.key?(key)
        if values.key?(:provider)
          self[:provider] = values.delete(:provider)
        else
          set_default(:provider)
        end
        given, defaulted = self.class.layout.order_for(values.keys)
        given.each { |name| self[name] = values[name] }
        defaulted.each { |name| set_default(name) }
      end

      def set_sensitive_parameters(names)
        names.each { |name| parameter(name)&.sensitive = true }
        @parameters.each_value { |each| each.sensitive ||= each.is_sensitive if each.respond_to?(:is_sensitive) }
      end
    end
  end
end
