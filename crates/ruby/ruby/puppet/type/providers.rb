# frozen_string_literal: true

module Puppet
  class Type
    # A type's providers, and what they may be able to do.
    module Providers
      attr_writer :defaultprovider

      # The methods that each feature needs.
      def feature_methods
        @feature_methods ||= {}
      end

      def feature(name, _documentation, options = {})
        feature_methods[name.to_sym] = options[:methods]
      end

      def features
        feature_methods.keys
      end

      # Gives the type its `provider` parameter.
      def providify
        paramclass(:provider) || newparam(:provider) do
          defaultto { resource.class.defaultprovider&.name }
          munge do |chosen|
            chosen = Array(chosen).first
            resource.provider = chosen
            chosen.is_a?(Provider) ? chosen.class.name : chosen.to_sym
          end
        end
      end

      def provide(name, options = {}, &block)
        options = options.dup
        provider = Class.new(provider_parent(options.delete(:parent)))
        provider.belong_to(self, name.to_sym)
        constant = "Provider#{name.to_s.capitalize}"
        remove_const(constant) if const_defined?(constant, false)
        const_set(constant, provider)
        options.each { |option, value| provider.public_send(:"#{option}=", value) }
        known_providers[name.to_sym] = provider
        providify
        provider.class_eval(&block) if block
        provider
      end

      # Loads it at first need. Nothing if there is no such provider.
      def provider(name)
        feature = "puppet/provider/#{self.name}/#{name}"
        if name.match?(/\A\w+\z/) && !known_providers.key?(name.to_sym)
          is_ours = native? && Bunraku::Loader.require_embedded(feature)
          Bunraku::Loader.require_plugin(feature) unless is_ours
        end
        known_providers[name.to_sym]
      end

      def provider_hash
        provider_names.each { |name| provider(name) } unless @has_all_providers
        @has_all_providers = true
        known_providers
      end

      def providers
        provider_hash.keys
      end

      def providers?
        known_providers.any? || provider_names.any?
      end

      def validprovider?(name)
        !provider(name).nil?
      end

      def suitableprovider
        provider_hash.values.select(&:suitable?)
      end

      # Of the suitable providers, the defaults for this system come first, then those with the most parents.
      def defaultprovider
        @defaultprovider ||= begin
          suitable = suitableprovider
          defaults = suitable.select(&:default?)
          (defaults.empty? ? suitable : defaults).max_by(&:specificity)
        end
      end

      private

      def known_providers
        @known_providers ||= {}
      end

      def provider_names
        Bunraku::Loader.watch&.searching("puppet/provider/#{name}")
        @provider_names ||= Bunraku::Loader.plugin_folders.flat_map do |folder|
          Dir.glob('*.rb', base: "#{folder}/puppet/provider/#{name}").map { |file| ::File.basename(file, '.rb') }
        end.uniq
      end

      def provider_parent(parent)
        return parent || Provider if parent.nil? || parent.is_a?(Class)

        provider(parent) or raise DevError, "the parent provider '#{parent}' of #{name} does not exist in Ruby"
      end
    end
  end
end
