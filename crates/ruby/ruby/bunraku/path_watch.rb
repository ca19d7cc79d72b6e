# frozen_string_literal: true

module Bunraku
  # Tells Bunraku what each function reaches outside Ruby, so that it knows whether two copies of the code give the same.
  module PathWatch
    PATH_ARITHMETIC = %i[dirname basename extname join expand_path absolute_path absolute_path? split path fnmatch fnmatch?].freeze
    PROGRAMS = %i[system ` spawn exec fork popen].freeze
    TOP_LABELS = ['<top (required)>', '<compiled>'].freeze

    @told = Hash.new { |all, subject| all[subject] = Hash.new { |kinds, kind| kinds[kind] = {} } }

    # Knows which plugin is running. What a data type means may differ between the copies, as a file may.
    module OnLink
      def ask(question, *)
        PathWatch.note('anything', question) if question.start_with?('type.') && question != 'type.native'
        super
      end

      private

      def serve(request, arguments)
        outer = PathWatch.subject
        PathWatch.subject = [*arguments.first].first.to_s
        super
      ensure
        PathWatch.subject = outer
      end
    end

    class << self
      attr_accessor :subject

      def start
        @process = Process.pid
        Link.singleton_class.prepend(OnLink)
        [File, FileTest, IO].each { |owner| watch(owner.singleton_class, owner.singleton_methods(false) - PATH_ARITHMETIC - PROGRAMS, 'file') }
        [File, File::Stat].each { |owner| watch(owner, [:initialize], 'file') }
        watch(Dir.singleton_class, Dir.singleton_methods(false), 'folder')
        watch(Dir, [:initialize], 'folder')
        [Object, Kernel.singleton_class].each { |owner| watch(owner, %i[open load], 'file') }
        [Object, Kernel.singleton_class, Process.singleton_class, IO.singleton_class].each { |owner| watch(owner, PROGRAMS + [:test], 'anything') }
      end

      # A path is told once for each plugin.
      def note(kind, target, base = nil)
        told = @told[@subject][kind]
        return if (base.nil? && told[target]) || Process.pid != @process

        told[target.dup] = true unless base
        paths = kind == 'anything' ? ['/'] : [*target].filter_map { |each| absolute(each, base) }
        # What a file reads while it loads may reach any plugin.
        paths.each { |path| Link.tell('reached', (@subject unless plugin_loading?), kind, path) }
      end

      private

      def watch(owner, names, kind)
        hooks = Module.new
        names.select { |name| owner.method_defined?(name) || owner.private_method_defined?(name) }.each do |name|
          hooks.define_method(name) do |*arguments, &block|
            options = arguments.last
            PathWatch.note(kind, kind == 'anything' ? name : PathWatch.path_in(arguments.first), (options[:base] if options.is_a?(Hash)))
            super(*arguments, &block)
          end
          hooks.send(:ruby2_keywords, name)
          hooks.send(:private, name) if owner.private_method_defined?(name)
        end
        owner.prepend(hooks)
      end

      def absolute(path, base) = (File.absolute_path(path, base) if path.is_a?(String) && !path.include?("\0"))

      def plugin_loading?
        tops = caller_locations.select { |frame| TOP_LABELS.include?(frame.label) }
        tops.any? { |frame| !frame.path.start_with?('<bunraku>', *Loader.system_folders) }
      end
    end

    def self.path_in(argument)
      return argument.map { |each| path_in(each) } if argument.is_a?(Array)

      argument.is_a?(String) ? argument : (argument.to_path if argument.respond_to?(:to_path) && !argument.is_a?(IO))
    end
  end
end
