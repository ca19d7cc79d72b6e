# frozen_string_literal: true

require 'puppet/type/metaparameters'

module Puppet
  class Type
    # How a type declares its parameters and properties.
    module Attributes
      METAPARAMETERS = %i[noop schedule audit loglevel alias tag require subscribe before notify stage].freeze

      def layout
        Bunraku::Layout::KNOWN[self] ||= Bunraku::Layout.new(self)
      end

      def parameter_classes
        @parameter_classes ||= {}
      end

      def property_classes
        @property_classes ||= {}
      end

      def newparam(name, options = {}, &block)
        parameter = attribute_class('Parameter', name, options[:parent] || Parameter, options, &block)
        parameter_classes[name.to_sym] = parameter
        Bunraku::Layout::KNOWN.delete(self)
        define_method(:"#{name}?") { [true, :true].include?(self[name]) || nil } if options[:boolean]
        parameter
      end

      # `ensure` is always the first property.
      def newproperty(name, options = {}, &block)
        raise DevError, "#{self} already has the property '#{name}'" if property_classes.key?(name.to_sym)

        property = attribute_class('', name, options[:parent] || Property, options, &block)
        added = { name.to_sym => property }
        @property_classes = name.to_sym == :ensure ? added.merge(property_classes) : property_classes.merge(added)
        Bunraku::Layout::KNOWN.delete(self)
        property
      end

      def ensurable(&block)
        newproperty(:ensure, parent: Property::Ensure, &block || proc { defaultvalues })
      end

      def ensurable?
        %i[exists? create destroy].all? { |method| method_defined?(method) }
      end

      def parameters
        parameter_classes.keys
      end

      def properties
        property_classes.values
      end

      def validproperties
        property_classes.keys
      end

      def metaparams
        METAPARAMETERS.dup
      end

      def metaparam?(name)
        METAPARAMETERS.include?(name.to_sym)
      end

      def validproperty?(name)
        property_classes.fetch(name.to_sym, false)
      end

      def validparameter?(name)
        parameter_classes.key?(name.to_sym) || metaparam?(name)
      end

      def validattr?(name)
        layout.names.key?(name.to_sym)
      end
      alias valid_parameter? validattr?
      def propertybyname(name)
        property_classes[name.to_sym]
      end

      def paramclass(name)
        parameter_classes[name.to_sym]
      end

      def attrclass(name)
        layout.classes[name.to_sym]
      end

      def metaparamclass(name)
        (Metaparameters::CLASSES[name.to_sym] if metaparam?(name))
      end

      def allattrs
        layout.all.dup
      end

      def attrtype(name)
        return :property if validproperty?(name)
        return :param if paramclass(name)

        :meta if metaparam?(name)
      end

      def key_attribute_parameters
        layout.keys.map { |name| parameter_classes[name] }
      end

      def key_attributes
        layout.keys.dup
      end

      def title_patterns
        raise DevError, "#{self} has several namevars, so it must define title_patterns" if layout.keys.size > 1

        layout.keys.map { |name| [/(.*)/m, [[name]]] }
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
