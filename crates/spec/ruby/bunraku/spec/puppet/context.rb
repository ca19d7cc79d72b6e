# frozen_string_literal: true

require 'bunraku/handlers/process'

module Bunraku
  # What plugins see of the running example.
  module Spec
    # The settings, the environment and the platform, as the running example has them.
    module Context
      # What a spec sets lasts until the end of the example.
      module Settings
        USUAL = { strict: :error, codedir: Example::NOWHERE, logdir: Example::NOWHERE }.freeze

        def changed
          @changed ||= {}
        end

        def [](name)
          name = name.to_sym
          changed.fetch(name) do
            return Context.vardir if name == :vardir

            usual = proc { USUAL.fetch(name) { super(name) } }
            Example.current ? Example.current.setting(name, &usual) : usual.call
          end
        end

        def []=(name, value)
          changed[name.to_sym] = name.to_sym == :strict ? value.to_sym : value
        end
      end
      Puppet::Settings.prepend(Settings)

      # It has the example's name and modules.
      module Environment
        def current
          Compiles.current.for_plugins
        end
      end
      Puppet::Node::Environment.singleton_class.prepend(Environment)

      # So the host need not make one after each compile.
      module KeptEnvironment
        def renew_environment; end
      end
      Handlers::Process.singleton_class.prepend(KeptEnvironment)

      # Code that asks is told of the node's platform.
      module Platform
        def windows?
          example = Example.current
          example ? example.facts.windows? || RSpec.configuration.platform == :windows : false
        end
      end
      Puppet::Util::Platform.singleton_class.prepend(Platform)

      # So is a type that checks a path.
      module Paths
        def absolute_path?(path, platform = nil)
          super(path, platform || (Puppet::Util::Platform.windows? ? :windows : :posix))
        end
      end
      [Puppet::Util, Puppet::Util.singleton_class].each { |owner| owner.prepend(Paths) }

      # The same, and Puppet's helpers for specs take every user for root.
      module Features
        attr_writer :pretends_root

        def root?
          @pretends_root || Process.uid.zero?
        end

        def microsoft_windows?
          Puppet::Util::Platform.windows?
        end

        def posix?
          !microsoft_windows?
        end
      end
      Puppet::Util::Feature.include(Features)
      # Puppet has this feature only from the module augeas_core, which a spec has not loaded by itself.
      Puppet.features.add(:augeas) { false }

      class << self
        # A new one for each example that uses it.
        def vardir
          @vardir ||= Dir.mktmpdir('bunraku-vardir')
        end

        # Which is the default goes by a node's facts, and must not outlast its example.
        def forget_default_providers
          Puppet::Type::TYPES.each_value { |type| type.defaultprovider = nil } unless Puppet.autoload?(:Type)
        end

        def reset
          Puppet.settings.changed.clear
          FileUtils.rm_rf(@vardir) if @vardir
          @vardir = nil
        end
      end
    end

    # As in Puppet, a folder that a spec puts on the load path may hold plugins too.
    module PluginFolders
      PUPPETS_OWN = %r{/gems/(puppet|facter|openvox|openfact)-\d}.freeze

      def plugin_folders=(folders)
        @plugin_folders = folders.select { |folder| FileTest.directory?(folder) }
        @of_modules = @of_modules.to_a | @plugin_folders
        $LOAD_PATH.concat(@plugin_folders - $LOAD_PATH)
      end

      def plugin_folders
        added = ($LOAD_PATH.map(&:to_s) - system_folders - @of_modules).grep_v(PUPPETS_OWN)
        @plugin_folders | added.map { |folder| File.expand_path(folder) }
      end

      def plugin_file(feature)
        plugin_folders.map { |folder| "#{folder}/#{feature}.rb" }.find { |file| FileTest.file?(file) }
      end
    end
    Loader.singleton_class.prepend(PluginFolders)

    # Loads our parts of the interfaces for types only once a spec has loaded those.
    module LateParts
      FILES = { 'puppet/type' => 'types', 'puppet/resource_api' => '../gems/resource_api' }.freeze

      def require_embedded(feature)
        super.tap { |is_new| require_relative FILES[feature] if is_new && FILES.key?(feature) }
      end

      # The spec's own process defines methods all the time, and only a plugin's patches count.
      def self.watch_patches_of_compiles_only
        require 'bunraku/patch_watch'
        PatchWatch.singleton_class.prepend(Module.new do
          def note(*)
            super if Server.serving?
          end
        end)
      end
    end
    Loader.singleton_class.prepend(LateParts)
    LateParts.watch_patches_of_compiles_only
  end
end
