# frozen_string_literal: true

module Bunraku
  # Serves `require`. Puppet's and Facter's features come from Bunraku or from a module, never from their gems.
  module Loader
    OURS = %r{\A(bunraku|puppet|puppet_x|facter|semantic_puppet)(/|\.rb\z|\z)}.freeze

    @loaded = %w[wire failure link loader].to_h { |name| ["bunraku/#{name}", true] }
    @plugin_folders = []
    @plugin_files = {}
    @system_folders = $LOAD_PATH.dup

    class << self
      attr_reader :plugin_folders, :system_folders

      # FileWatch, where Bunraku wants to know.
      attr_accessor :watch

      # Whether the files of functions may have run before.
      attr_writer :repeats

      # Plugins run as root, so no code comes from the working folder, or from one that anyone may write to.
      def plugin_folders=(folders)
        # A watched process is given new folders only for a new release of the same plugins.
        $LOAD_PATH.replace($LOAD_PATH - @plugin_folders) if watch
        @plugin_folders = folders.uniq.select { |folder| File.directory?(folder) && !File.world_writable?(folder) }
        @plugin_files.clear
        $LOAD_PATH.select! { |folder| File.absolute_path?(folder) }
        $LOAD_PATH.concat(@plugin_folders - $LOAD_PATH)
      end

      # The first file of this name, such as `puppet/type/x`, that a module has.
      def plugin_file(feature)
        @plugin_files.fetch(feature) do
          folder = File.dirname(feature)
          watch&.searching(folder)
          file = @plugin_folders.lazy.map { |library| "#{library}/#{feature}.rb" }.find { |path| File.file?(path) }
          # A new name in a watched folder ends this process, so the answer holds for as long as that runs.
          @plugin_files[feature] = file if watch&.searches?(folder)
          file
        end
      end

      # Runs a block that loads a plugin. Ruby is kept from warning of each constant that a file sets again.
      def loading_plugin
        verbosity = $VERBOSE
        $VERBOSE = nil if @repeats
        yield
      rescue StandardError, ScriptError
        @has_half_loaded = true
        raise
      ensure
        $VERBOSE = verbosity
      end

      # If so, what it defined before it failed would hide that failure from the next compile.
      def half_loaded?
        @has_half_loaded == true
      end

      # Loads that file, if any module has it.
      def require_plugin(feature)
        file = plugin_file(feature)
        loading_plugin { require file } if file
      end

      # True or false as from `require`, or nil if Bunraku has no such source.
      def require_embedded(feature)
        return false if @loaded[feature]
        return nil if @loaded.key?(feature)

        instructions = instructions_of(feature)
        @loaded[feature] = !instructions.nil?
        return nil unless instructions

        # Without this, `autoload` would wait for the constant that the source is about to define.
        $LOADED_FEATURES << "#{feature}.rb" unless feature.start_with?('bunraku/')
        instructions.eval
        true
      end

      # True for such as `puppet/provider/package/apt`, which has no source of its own. Or else nil.
      def require_built_in_provider(feature)
        type, name = feature.match(%r{\Apuppet/provider/(\w+)/(\w+)\z})&.captures
        return unless type && Link.ask('type.native', type)&.fetch('providers')&.include?(name)

        true if Puppet::Type.type(type).provider(name)
      end

      # A plugin may have put a folder of its own on the load path.
      def file_outside_the_system(feature)
        watch&.searching(File.dirname(feature))
        folders = $LOAD_PATH.map(&:to_s).grep_v(%r{/gems/(puppet|facter|openvox|openfact)-\d}) - @system_folders
        paths = folders.lazy.map { |folder| File.expand_path("#{feature}.rb", folder) }
        file = paths.find { |path| File.file?(path) }
        return file if file

        error = LoadError.new("cannot load '#{feature}'")
        error.instance_variable_set(:@path, feature)
        raise error
      end

      # RubyGems takes most of Ruby's start-up time, so it is loaded when a library is missing without it.
      def load_gems
        return false if @has_gems

        @has_gems = true
        Kernel.require 'rubygems'
        true
      end

      private

      def instructions_of(feature)
        @bytecode = Link.ask('bytecode', RUBY_DESCRIPTION) unless defined?(@bytecode)
        binary = @bytecode&.delete(feature)
        return RubyVM::InstructionSequence.load_from_binary(binary) if binary

        source = Link.ask('source', feature)
        return unless source

        instructions = RubyVM::InstructionSequence.compile(source, "<bunraku>/#{feature}.rb")
        Link.ask('compiled', feature, instructions.to_binary) if @bytecode
        instructions
      end
    end

    # Comes before Kernel among Object's ancestors, so it stays in charge when RubyGems replaces Kernel#require.
    module Require
      private

      def require(name)
        feature = File.path(name)
        return require_from_anywhere(feature) { super(feature) } unless feature.match?(OURS)

        feature = feature.delete_suffix('.rb')
        loaded = Loader.require_embedded(feature)
        loaded = Loader.require_built_in_provider(feature) if loaded.nil?
        loaded.nil? ? super(Loader.file_outside_the_system(feature)) : loaded
      end

      def require_from_anywhere(feature)
        yield
      rescue LoadError => e
        Loader.watch&.searching(File.dirname(feature))
        raise unless e.path == feature && Loader.load_gems

        require(feature)
      end
    end

    Object.include(Require)
  end
end
