# frozen_string_literal: true

module Puppet
  class Type
    # A resource of a built-in type. Unless a module's provider does its work, Bunraku reads the machine for it.
    module NativeResource
      UNPASSED = %i[require subscribe before notify schedule stage alias].freeze

      # A property of such a resource.
      module Compared
        def retrieve
          resource.built_in_provider? ? resource.retrieve[name] : super
        end

        def safe_insync?(current)
          resource.built_in_provider? ? !resource.drift.include?(name) : super
        end
      end

      attr_writer :state

      def built_in_provider?
        provider.nil? || self.class.native_provider?(provider.class)
      end

      def provider=(chosen)
        super
        return if built_in_provider?

        require 'puppet/provider/overrides'
        Provider::Overrides.check(provider.class)
      end

      # Bunraku's own type has come to a step that is the work of a module's provider.
      def call_provider(method, arguments)
        list = property(method.delete_suffix('='))
        return provider.public_send(method, *arguments) unless list.is_a?(Property::List)

        # A provider has such a list as one string.
        method.end_with?('=') ? list.sync : list.retrieve
      end

      # The attributes that were set, as Bunraku takes them.
      def given_values
        given = parameters.reject { |name, attribute| attribute.defaulted || UNPASSED.include?(name) }
        given.transform_values(&:given_value).compact
      end

      def retrieve
        return super unless built_in_provider?

        identity = given_values.reject { |name, _| self.class.validproperty?(name) && name != :target }
        state = @state || Bunraku::BuiltIn.states(type, title, identity).first.last
        words = self.class.attrclass(:ensure)&.new(resource: self)
        state = state.merge(ensure: words.munge(state[:ensure])) if state[:ensure]
        Resource.new(type.to_s, title, parameters: state)
      end

      # The names of the properties that a run would change now.
      def drift
        Bunraku::BuiltIn.apply!(type, title, given_values.merge(noop: true)).map { |each| each.property&.to_sym }
      end
    end
  end
end
