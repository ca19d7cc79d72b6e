# frozen_string_literal: true

module Puppet
  class Provider
    # The parent of providers for `package`.
    class Package < Provider
      autoload :Targetable, 'puppet/provider/package_targetable'

      def self.prefetch(packages)
        instances.each { |found| packages[found.name]&.provider = found }
      end

      def flush
        @property_hash.clear
      end

      def validate_source(_source)
        true
      end

      def properties
        @property_hash = query || { ensure: feature?(:purgeable) ? :purged : :absent } if @property_hash.empty?
        @property_hash[:ensure] = :absent if @property_hash.empty?
        @property_hash.dup
      end

      # Each entry of a hash becomes `key=value`.
      def join_options(options)
        options = [options] if options && !options.is_a?(Array)
        options&.flat_map { |option| option.is_a?(Hash) ? option.sort.map { |pair| pair.join('=') } : option }
      end

      private

      # A child's own `install_options` or `uninstall_options` is asked only about a resource that has some.
      %i[install_options uninstall_options].each do |name|
        define_method(:"given_#{name}") { send(name) if resource[name] }
      end
    end
  end
end
