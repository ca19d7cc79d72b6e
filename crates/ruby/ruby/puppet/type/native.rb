# frozen_string_literal: true

module Puppet
  class Type
    # Stands for a built-in type in Ruby. Bunraku checks and applies its resources; plugins read and generate them.
    module Native
      # The values of `ensure` that plugins see as symbols.
      WORDS = %w[
        present absent latest purged disabled running stopped file directory link mounted unmounted defined
      ].freeze
      ALIASES = {
        package: { 'installed' => 'present' },
        service: { 'true' => 'running', 'false' => 'stopped' }
      }.freeze
      DEFAULTS = {
        package: { ensure: :present, allow_virtual: true },
        service: { hasstatus: true },
        exec: { timeout: 300 }
      }.freeze
      SYMBOLIC = %i[enable hasstatus hasrestart configfiles mark].freeze
      LISTS = %i[groups members host_aliases options returns].freeze
      FEATURES = {
        package: {
          installable: [:install],
          uninstallable: [:uninstall],
          upgradeable: %i[update latest],
          purgeable: [:purge],
          reinstallable: [:reinstall],
          holdable: %i[hold unhold],
          package_settings: %i[package_settings_insync? package_settings]
        },
        service: { refreshable: [:restart], enableable: %i[enable disable enabled?], maskable: [:mask] }
      }.freeze

      # The program that makes each provider the default, in the order in which Bunraku tries them.
      PROGRAMS = {
        package: { apt: 'apt-get', dnf: 'dnf', yum: 'yum', zypper: 'zypper', pacman: 'pacman', apk: 'apk' },
        service: { systemd: 'systemctl', openrc: 'rc-service', debian: 'update-rc.d', redhat: 'chkconfig', base: 'sh' }
      }.freeze

      class << self
        # Nothing if no such type is built in.
        def define(name)
          attributes, providers = Bunraku::Link.ask('type.native', name.to_s)
          return unless attributes

          type = Type.newtype(name).extend(self)
          type.native_providers = providers
          FEATURES.fetch(name, {}).each { |feature, methods| type.feature(feature, '', methods:) }
          attributes.each { |attribute, role| declare(type, attribute.to_sym, role) unless attribute == 'provider' }
          type.providify.defaultto { Native.default_provider(name) }
          type.singleton_class.alias_method(:"new#{name}", :new)
          type
        end

        private

        def declare(type, name, role)
          attribute = new_attribute(type, name, role)
          default = DEFAULTS.dig(type.name, name)
          attribute.defaultto(default) if default
          attribute.munge { |value| value.to_s.to_sym } if SYMBOLIC.include?(name)
          attribute.munge { |value| Native.state(type.name, value) } if name == :ensure
        end

        def new_attribute(type, name, role)
          return type.newproperty(name, array_matching: LISTS.include?(name) ? :all : :first) if role == 'property'

          is_namevar = role == 'namevar' && (name != :command || type.name == :exec)
          type.newparam(name, namevar: is_namevar, boolean: true)
        end
      end

      def self.state(type, value)
        word = ALIASES.dig(type, value.to_s) || value.to_s
        WORDS.include?(word) ? word.to_sym : value
      end

      def self.default_provider(type)
        has_systemd = ::File.exist?('/proc/1/comm') && ::File.read('/proc/1/comm').include?('systemd')
        programs = PROGRAMS.fetch(type, {})
        programs = programs.except(:systemd) unless has_systemd
        programs.keys.find { |provider| Util.which(programs[provider]) }
      end

      attr_accessor :native_providers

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
