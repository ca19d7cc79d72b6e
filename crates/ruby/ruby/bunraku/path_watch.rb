# frozen_string_literal: true

module Bunraku
  # Tells Bunraku which files, folders and programs each plugin uses. `diff` shares a result between two copies of the
  # code only if those are the same in both.
  module PathWatch
    PATH_ARITHMETIC = %i[
      dirname basename extname join expand_path absolute_path absolute_path? split path fnmatch fnmatch?
    ].freeze
    PROGRAMS = %i[system ` spawn exec fork popen].freeze
    TOP_LABELS = ['<top (required)>', '<compiled>'].freeze

    # By plugin, kind and path.
    @told = Hash.new { |all, subject| all[subject] = Hash.new { |kinds, kind| kinds[kind] = {} } }

    # Notes which plugin is running. A data type may mean something else in the other copy, so asking about one counts
    # as using anything.
    module OnLink
      def ask(question, *)
        PathWatch.note('anything', question) if question.start_with?('type.') && question != 'type.native'
        super
      end

      private

      def serve(message)
        outer = PathWatch.subject
        _request, arguments = message.fields
        # The first argument is the function's name, or starts with it.
        PathWatch.subject = [*arguments.first].first.to_s
        super
      ensure
        PathWatch.subject = outer
      end
    end

    class << self
      # The name of the running plugin.
      attr_accessor :subject

      def start
        @process = Process.pid
        Link.singleton_class.prepend(OnLink)
        watch_files
        watch(Dir.singleton_class, Dir.singleton_methods(false), 'folder')
        watch(Dir, [:initialize], 'folder')
        [Object, Kernel.singleton_class, Process.singleton_class, IO.singleton_class].each do |owner|
          watch(owner, PROGRAMS + [:test], 'anything')
        end
      end

      # A path is told once for each plugin.
      def note(kind, target, base = nil)
        told = @told[@subject][kind]
        return if (base.nil? && told[target]) || Process.pid != @process

        told[target.dup] = true unless base
        paths = kind == 'anything' ? ['/'] : [*target].filter_map { |each| absolute(each, base) }
        # What a file reads while it loads may reach any plugin.
        plugin = @subject unless paths.empty? || plugin_loading?
        paths.each { |path| Link.tell('reached', plugin, kind, path) }
      end

      private

      def watch_files
        [File, FileTest, IO].each do |owner|
          watch(owner.singleton_class, owner.singleton_methods(false) - PATH_ARITHMETIC - PROGRAMS, 'file')
        end
        [File, File::Stat].each { |owner| watch(owner, [:initialize], 'file') }
        [Object, Kernel.singleton_class].each { |owner| watch(owner, %i[open load], 'file') }
      end

      def watch(owner, names, kind)
        hooks = Module.new
        names.each do |name|
          is_private = owner.private_method_defined?(name)
          next unless is_private || owner.method_defined?(name)

          define_hook(hooks, name, kind)
          hooks.send(:private, name) if is_private
        end
        owner.prepend(hooks)
      end

      def define_hook(hooks, name, kind)
        hooks.define_method(name) do |*arguments, &block|
          target = kind == 'anything' ? name : PathWatch.path_in(arguments.first)
          base = arguments.last[:base] if arguments.last.is_a?(Hash)
          PathWatch.note(kind, target, base)
          super(*arguments, &block)
        end
        hooks.send(:ruby2_keywords, name)
      end

      def absolute(path, base)
        File.absolute_path(path, base) if path.is_a?(String) && !path.include?("\0")
      end

      def plugin_loading?
        tops = caller_locations.select { |frame| TOP_LABELS.include?(frame.label) }
        tops.any? { |frame| !frame.path.start_with?('<bunraku>', *Loader.system_folders) }
      end
    end

    def self.path_in(argument)
      return argument if argument.is_a?(String)
      return argument.map { |each| path_in(each) } if argument.is_a?(Array)

      argument.to_path if argument.respond_to?(:to_path) && !argument.is_a?(IO)
    end
  end
end
