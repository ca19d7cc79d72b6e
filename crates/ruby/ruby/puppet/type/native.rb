# frozen_string_literal: true

require 'bunraku/built_in'
require 'puppet/type/native/defaults'
require 'puppet/type/native_resource'

module Puppet
  class Type
    # Stands for a built-in type in Ruby. Bunraku checks and applies its resources; plugins read and generate them.
    module Native
      # These types have a file in native/, with what plugins see of them and their description does not say.
      REFINED = %i[exec file group host package schedule service ssh_authorized_key sshkey user].freeze
      PARENTS = { ensure: :Ensure, groups: :List }.freeze

      class << self
        # Nothing if no such type is built in.
        def define(name)
          description = Bunraku::Link.ask('type.native', name.to_s)
          return unless description
          # Some, such as `zfs`, are only described, for the compiler.
          return if description['providers'].empty? && Bunraku::Loader.plugin_file("puppet/type/#{name}")

          type = Type.newtype(name).extend(self)
          type.include(NativeResource)
          type.native_providers = description['providers']
          type.provider_defaults = description['provider_defaults']
          description['features'].each { |feature, methods| declare_feature(type, feature, methods) }
          description['attributes'].each { |one| declare(type, one) unless one['name'] == 'provider' }
          type.providify.defaultto { Native.default_provider(type) }
          refine(type)
          type.singleton_class.alias_method(:"new#{name}", :new)
          type
        end

        private

        def refine(type)
          Defaults.apply(type)
          require "puppet/type/native/#{type.name}" if REFINED.include?(type.name)
        end

        def declare_feature(type, name, methods)
          type.feature(name.to_sym, '', methods.empty? ? {} : { methods: methods.map(&:to_sym) })
        end

        def declare(type, described)
          attribute = new_attribute(type, described)
          default = described['default']
          attribute.defaultto { Native.default_value(name, default, resource) } if default
          attribute.nodefault unless default
          attribute.required_features = described['feature'] if described['feature']
          attribute.munge { |value| Native.munged(value, described) }
          attribute.include(NativeResource::Compared) if described['role'] == 'property'
          declare_words(attribute, described) if described['only_words']
        end

        # A module's provider may add to them.
        def declare_words(attribute, described)
          attribute.newvalues(*described['words'])
          described['aliases'].each { |other, word| attribute.aliasvalue(other, word) }
          attribute.munge { |value| self.class.value_collection.munge(value) }
          attribute.defaultvalues if attribute < Property::Ensure && described['words'].sort == %w[absent present]
          attribute.nodefault unless described['default']
        end

        def new_attribute(type, described)
          name = described['name'].to_sym
          role = described['role']
          parent = type.name == :host && name == :host_aliases ? :OrderedList : PARENTS[name]
          return type.newproperty(name, parent: Property.const_get(parent)) if parent
          return type.newproperty(name, array_matching: described['list'] ? :all : :first) if role == 'property'

          is_namevar = role == 'namevar' && (name != :command || type.name == :exec)
          type.newparam(name, namevar: is_namevar, boolean: true)
        end
      end

      def self.munged(value, described)
        return %w[true yes].include?(value.to_s.downcase) if described['boolean']
        return value if described['words'].empty?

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
        return type.native_providers.first&.to_sym unless %i[package service].include?(type.name)

        Bunraku::Link.ask('type.default_provider', type.name.to_s, Facter.value(:os), ENV.fetch('PATH', ''))&.to_sym
      end

      attr_accessor :native_providers, :provider_defaults

      def native?
        true
      end

      def native_provider?(provider)
        native_providers.include?(provider.name.to_s)
      end

      def title_patterns
        [[/(.*)/m, [[key_attributes.include?(:name) ? :name : key_attributes.first]]]]
      end

      def instances
        Bunraku::BuiltIn.states(name).map do |title, state|
          resource = new(title: title)
          resource.state = state
          resource.with_all_properties
        end
      end

      # A built-in provider that has no Ruby form passes its work to Bunraku.
      def provider(name)
        found = super
        return found if found || !native_providers.include?(name.to_s)

        require 'puppet/provider/built_in'
        Provider::BuiltIn.define(self, name.to_sym)
      end

      private

      def provider_names
        super - native_providers
      end
    end
  end
end
