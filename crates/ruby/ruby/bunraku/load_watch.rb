# frozen_string_literal: true

module Bunraku
  # Tells whether what plugins declare while they load follows from their files alone, and which files those are. Only
  # then may Bunraku keep a type's schema on the disk.
  module LoadWatch
    OUTSIDE = [File, FileTest, File::Stat, IO, Dir, ENV, Process, Time, Random].map(&:singleton_class).freeze
    PATH_ARITHMETIC = %i[dirname basename extname join expand_path split path].freeze
    KERNEL = %i[system ` spawn exec fork open load test rand].freeze
    HARMLESS_MESSAGES = %w[source compiled version type.native].freeze
    MACHINERY = %r{\A(<internal:|<bunraku>/bunraku/load_watch)}.freeze
    OWN_NEEDS = %r{\A<bunraku>/bunraku/(loader|link)\.rb}.freeze

    @reported = {}

    class << self
      # Runs the block, and gives the plugin files that are new since the last time. Gives nil from the moment that this
      # process has depended on anything but files of code.
      def files_loaded_by(&block)
        was_spoilt = @spoilt || Link.served_other_than?(%w[process types])
        @spoilt = true
        if was_spoilt
          yield
          return
        end

        @touched = false
        Link.listener = ->(message) { @touched = true unless HARMLESS_MESSAGES.include?(message) }
        TracePoint.new(:call, :c_call, :raise) { |event| @touched ||= outside?(event) }.enable(&block)
        @spoilt = @touched
        new_files unless @spoilt
      ensure
        Link.listener = nil
      end

      private

      def outside?(event)
        return event.raised_exception.is_a?(LoadError) && for_plugin?(nil) if event.event == :raise

        reaches_out?(event.defined_class, event.method_id) && for_plugin?(OWN_NEEDS)
      end

      def reaches_out?(owner, method)
        return !PATH_ARITHMETIC.include?(method) if OUTSIDE.include?(owner)

        kernel?(owner) && KERNEL.include?(method)
      end

      def kernel?(owner)
        owner.equal?(Kernel) || owner.equal?(Kernel.singleton_class)
      end

      def system?(path)
        Loader.system_folders.any? { |folder| path.start_with?("#{folder}/") }
      end

      def plugin?(path)
        path.start_with?('/') && !system?(path)
      end

      # Whether a plugin wants this, and not the host or one of Ruby's libraries that is being loaded.
      def for_plugin?(excused)
        caller_locations.each do |frame|
          path = frame.path.to_s
          next if path.match?(MACHINERY)
          return true if plugin?(path)
          return false if excused&.match?(path) || (system?(path) && frame.label == '<top (required)>')
        end
        false
      end

      def new_files
        files = $LOADED_FEATURES.reject { |path| @reported.key?(path) }
        files.each { |path| @reported[path] = true }
        files.select { |path| plugin?(path) }
      end
    end
  end
end
