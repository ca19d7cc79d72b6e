# frozen_string_literal: true

module Puppet
  module Util
    # `Puppet.features`. A module adds one in `lib/puppet/feature/NAME.rb`.
    class Feature
      # The library that each of these features needs.
      LIBRARIES = {
        augeas: 'augeas', hiera_eyaml: 'hiera/backend/eyaml/parser/parser', hocon: 'hocon', ldap: 'ldap',
        libshadow: 'shadow', minitar: 'archive/tar/minitar', msgpack: 'msgpack', openssl: 'openssl', selinux: 'selinux',
        sqlite: 'sqlite3', ssh: 'net/ssh', syslog: 'syslog', telnet: 'net/telnet', zlib: 'zlib'
      }.freeze

      def initialize
        @tests = {}
        # Modules' features use this instance variable by name.
        @results = {}
        @sought = {}
        %i[posix manages_symlinks].each { |name| add(name) { true } }
        add(:libuser) { %w[lgroupadd luseradd].all? { |name| File.executable?("/usr/sbin/#{name}") } }
        add(:root) { Process.uid.zero? }
        %i[microsoft_windows pson].each { |name| add(name) { false } }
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
        # A module's own file wins over the built-in test.
        @sought[name] ||= [Bunraku::Loader.require_plugin("puppet/feature/#{name}")]
        return public_send(method) if singleton_class.method_defined?(method)

        @results[name] ||= present?(name)
      end

      def respond_to_missing?(method, _private = false)
        method.end_with?('?')
      end

      private

      def present?(name)
        Gem.clear_paths if @results.key?(name) && Object.const_defined?(:Gem)
        @tests[name]&.call ? true : false
      rescue StandardError, ScriptError => e
        Puppet.debug("the feature #{name} is missing: #{e.message}")
        false
      end
    end
  end
end
