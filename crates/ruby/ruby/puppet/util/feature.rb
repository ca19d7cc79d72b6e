# frozen_string_literal: true

module Puppet
  module Util
    # `Puppet.features`. A module adds one in `lib/puppet/feature/NAME.rb`.
    class Feature
      # The library that each of these features needs.
      LIBRARIES = {
        zlib: 'zlib', syslog: 'syslog', libshadow: 'shadow', augeas: 'augeas', selinux: 'selinux', hocon: 'hocon'
      }.freeze

      def initialize
        @tests = {}
        @present = {}
        add(:posix) { true }
        add(:root) { Process.uid.zero? }
        %i[microsoft_windows pson telnet].each { |name| add(name) { false } }
        LIBRARIES.each { |name, library| add(name, libs: library) }
      end

      def add(name, options = {}, &test)
        @tests[name.to_sym] = lambda do
          next false if test && !test.call

          Array(options[:libs]).each { |library| require library }
          true
        end
      end

      # A feature that is missing is tried again, since a run may install it.
      def method_missing(method, *)
        return super unless respond_to_missing?(method)

        name = method.to_s.chop.to_sym
        Bunraku::Loader.require_plugin("puppet/feature/#{name}") unless @tests.key?(name)
        @present[name] ||= present?(name)
      end

      def respond_to_missing?(method, _private = false) = method.end_with?('?')

      private

      def present?(name)
        Gem.clear_paths if @present.key?(name) && Object.const_defined?(:Gem)
        @tests[name]&.call ? true : false
      rescue StandardError, ScriptError => e
        Puppet.debug("the feature #{name} is missing: #{e.message}")
        false
      end
    end
  end
end
