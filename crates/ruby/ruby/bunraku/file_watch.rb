# frozen_string_literal: true

module Bunraku
  # Tells Bunraku of each file that a plugin loads or looks for, so that it knows when this process is out of date.
  module FileWatch
    # RubyGems itself can't be asked, since it may be in the middle of loading.
    IN_A_GEM = %r{/gems/[^/]+-\d[^/]*/}.freeze

    @loaded = {}
    @searched = {}

    class << self
      # Ruby calls this before it reads a file for `require` or `load`.
      def start
        RubyVM::InstructionSequence.define_singleton_method(:load_iseq) { |file| FileWatch.loading(file) }
      end

      def loading(file)
        return if @loaded[file] || !may_ask? || installed?(file)

        @loaded[file] = true
        library = Loader.plugin_folders.find { |folder| file.start_with?("#{folder}/") }
        searching(File.dirname(file.delete_prefix("#{library}/"))) if library
        Link.ask('loading', file)
        nil
      end

      # `folder` is relative to the libraries.
      def searching(folder)
        return if @searched[folder] || !may_ask?

        @searched[folder] = true
        Link.ask('searching', folder == '.' ? '' : folder)
      end

      def searches?(folder)
        @searched.key?(folder)
      end

      private

      # Another thread may be at work while Bunraku is not listening.
      def may_ask?
        Thread.current == Thread.main && !Link.forked?
      end

      def installed?(file)
        file.match?(IN_A_GEM) || Loader.system_folders.any? { |folder| file.start_with?("#{folder}/") }
      end
    end
  end
end
