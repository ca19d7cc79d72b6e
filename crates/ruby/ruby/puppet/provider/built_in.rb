# frozen_string_literal: true

module Puppet
  class Provider
    # The built-in providers that have no Ruby of their own, for plugins that call them or take them as a parent. Each
    # method has Bunraku do its work.
    module BuiltIn
      # The programs that a child may run by name. It cannot put another in their place.
      PROGRAMS = {
        zypper: { zypper: 'zypper', rpm: 'rpm' }, pacman: { pacman: 'pacman' }, dnfmodule: { dnf: 'dnf', rpm: 'rpm' }
      }.freeze

      # What all of them share.
      module Work
        private

        def state
          Bunraku::BuiltIn.states(resource.type, resource.title, settings).first.last
        end

        def change(wanted)
          Bunraku::BuiltIn.apply!(resource.type, resource.title, settings.merge(wanted))
        end

        def settings
          replaced = PROGRAMS.fetch(built_in_name, {}).find { |name, path| command(name) != Util.which(path) }
          raise Error, "the built-in provider #{built_in_name} cannot run another #{replaced.last}" if replaced

          parameters = resource.given_values.reject { |name, _| resource.class.validproperty?(name) }
          parameters.merge(provider: built_in_name, noop: false)
        end
      end

      # Bunraku reads each resource by itself, unless a child can list the packages.
      module Prefetching
        def prefetch(resources)
          super if self < Provider::Package && method(:instances).owner != Provider.singleton_class
        end
      end

      # For `package`.
      module Package
        def query
          state.then { |found| found.merge(name: resource[:name]) unless %w[absent purged].include?(found[:ensure]) }
        end

        def install
          change(ensure: resource[:ensure])
        end

        def update
          change(ensure: :latest)
        end

        def uninstall
          change(ensure: :absent)
        end

        def purge
          change(ensure: :purged)
        end

        def latest
          event = change(ensure: :latest, noop: true).first
          event ? event.desired_value : query[:ensure]
        end
      end

      # For `service`.
      module Service
        def status
          state[:ensure].to_sym
        end

        def enabled?
          state[:enable].to_s.to_sym
        end

        def start
          change(ensure: :running)
        end

        def stop
          change(ensure: :stopped)
        end

        def enable
          change(enable: true)
        end

        def disable
          change(enable: false)
        end

        def restart
          stop
          start
        end
      end

      # For a type whose resources exist or do not.
      module Entry
        def exists?
          state[:ensure] != 'absent'
        end

        def create
          change(resource.given_values.slice(*resource.class.validproperties).merge(ensure: :present))
        end

        def destroy
          change(ensure: :absent)
        end
      end

      def self.define(type, name)
        provider = type.provide(name, parent: type.name == :package ? Provider::Package : Provider)
        provider.include(Work, { package: Package, service: Service }.fetch(type.name, Entry))
        provider.optional_commands(PROGRAMS.fetch(name, {}))
        provider.define_method(:built_in_name) { name }
        provider.extend(Prefetching)
        add_properties(provider, type.validproperties - [:ensure]) if provider.include?(Entry)
        provider
      end

      def self.add_properties(provider, names)
        names.each do |name|
          provider.define_method(name) { state.fetch(name, :absent) }
          provider.define_method(:"#{name}=") { |value| change(name => value) }
        end
      end
      private_class_method :add_properties
    end
  end
end
