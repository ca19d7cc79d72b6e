# frozen_string_literal: true

require 'puppet/type/metaparameters'

module Puppet
  class Type
    # How a type declares its parameters and properties.
    module Attributes
      METAPARAMETERS = %i[noop schedule audit loglevel alias tag require subscribe before notify stage].freeze

      def parameter_classes = @parameter_classes ||= {}
      def property_classes = @property_classes ||= {}

      def newparam(name, options = {}, &)
        parameter = attribute_class('Parameter', name, options[:parent] || Parameter, options, &)
        parameter_classes[name.to_sym] = parameter
        define_method(:"#{name}?") { [true, :true].include?(self[name]) || nil } if options[:boolean]
        parameter
      end

      # `ensure` is always the first property.
      def newproperty(name, options = {}, &)
        raise DevError, "#{self} already has the property '#{name}'" if property_classes.key?(name.to_sym)

        property = attribute_class('', name, options[:parent] || Property, options, &)
        added = { name.to_sym => property }
        @property_classes = name.to_sym == :ensure ? added.merge(property_classes) : property_classes.merge(added)
        property
      end

      def ensurable(&block) = newproperty(:ensure, parent: Property::Ensure, &block || proc { defaultvalues })
      def ensurable? = %i[exists? create destroy].all? { |method| method_defined?(method) }

      def parameters = parameter_classes.keys
      def properties = property_classes.values
      def validproperties = property_classes.keys
      def metaparams = METAPARAMETERS
      def metaparam?(name) = METAPARAMETERS.include?(name.to_sym)
      def validproperty?(name) = property_classes.fetch(name.to_sym, false)
      def validparameter?(name) = parameter_classes.key?(name.to_sym) || metaparam?(name)
      def validattr?(name) = name.to_sym == :name || !attrtype(name).nil?
      alias valid_parameter? validattr?
      def propertybyname(name) = property_classes[name.to_sym]
      def paramclass(name) = parameter_classes[name.to_sym]
      def attrclass(name) = propertybyname(name) || paramclass(name) || metaparamclass(name)
      def metaparamclass(name) = (Metaparameters::CLASSES[name.to_sym] if metaparam?(name))
      def allattrs = key_attributes | (parameters & [:provider]) | validproperties | parameters

      def attrtype(name)
        return :property if validproperty?(name)
        return :param if paramclass(name)

        :meta if metaparam?(name)
      end

      def key_attribute_parameters
        parameter_classes.values.select { |parameter| parameter.isnamevar? || parameter.name == :name }
      end

      def key_attributes = key_attribute_parameters.map(&:name)

      def title_patterns
        raise DevError, "#{self} has several namevars, so it must define title_patterns" if key_attributes.size > 1

        key_attributes.map { |name| [/(.*)/m, [[name]]] }
      end

      private

      def attribute_class(prefix, name, parent, options, &block)
        attribute = Class.new(parent)
        attribute.name = name.to_sym
        constant = "#{prefix}#{name.to_s.capitalize}"
        const_set(constant, attribute) if constant.match?(/\A[A-Z]\w*\z/) && !const_defined?(constant, false)
        attribute.configure(options)
        attribute.class_eval(&block) if block
        attribute
      end
    end
  end
end
