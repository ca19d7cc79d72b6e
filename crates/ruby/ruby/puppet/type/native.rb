# frozen_string_literal: true

module Puppet
  class Type
    # Stands for a built-in type in Ruby. Bunraku checks and applies its resources; plugins read and generate them.
    module Native
      class << self
        # Nothing if no such type is built in.
        def define(name)
          description = Bunraku::Link.ask('type.native', name.to_s)
          return unless description

          type = Type.newtype(name).extend(self)
          type.native_providers = description['providers']
          type.provider_defaults = description['provider_defaults']
          description['features'].each { |feature, methods| declare_feature(type, feature, methods) }
          description['attributes'].each { |one| declare(type, one) unless one['name'] == 'provider' }
          type.providify.defaultto { Native.default_provider(name) }
          type.singleton_class.alias_method(:"new#{name}", :new)
          type
        end

        private

        def declare_feature(type, name, methods)
          type.feature(name.to_sym, '', methods.empty? ? {} : { methods: methods.map(&:to_sym) })
        end

        def declare(type, described)
          attribute = new_attribute(type, described)
          default = described['default']
          attribute.defaultto { Native.default_value(name, default, resource) } if default
          attribute.munge { |value| Native.munged(value, described) }
        end

        def new_attribute(type, described)
          name = described['name'].to_sym
          role = described['role']
          return type.newproperty(name, array_matching: described['list'] ? :all : :first) if role == 'property'

          is_namevar = role == 'namevar' && (name != :command || type.name == :exec)
          type.newparam(name, namevar: is_namevar, boolean: true)
        end
      end

      def self.munged(value, described)
        return %w[true yes].include?(value.to_s.downcase) if described['boolean']

        word = described['aliases'].fetch(value.to_s, value.to_s)
        described['words'].include?(word) ? word.to_sym : value
      end

      # A provider may have a default of its own: a native one in its description, and a module's in a method.
      def self.default_value(name, default, resource)
        provider = resource.provider&.class
        hook = :"defaultto_#{name}"
        return provider.public_send(hook) if provider.respond_to?(hook)

        default = resource.class.provider_defaults.dig(provider.name.to_s, name.to_s) || default if provider
        Integer(default, 10, exception: false) || default
      end

      def self.default_provider(type)
        Bunraku::Link.ask('type.default_provider', type.to_s, Facter.value(:os), ENV.fetch('PATH', ''))&.to_sym
      end

      attr_accessor :native_providers, :provider_defaults

      def native? = true
      def title_patterns = [[/(.*)/m, [[key_attributes.include?(:name) ? :name : key_attributes.first]]]]
      def instances = raise(Error, "a plugin cannot list the resources of the built-in type #{name}")

      # A built-in provider that has no Ruby form is only a name.
      def provider(name)
        found = super
        return found if found || @is_inheriting || !native_providers.include?(name.to_s)

        provide(name) { confine false: true }
      end

      private

      def provider_names = super - native_providers

      # A mere name cannot be a parent.
      def provider_parent(parent)
        @is_inheriting = true
        super
      ensure
        @is_inheriting = false
      end
    end
  end
end
