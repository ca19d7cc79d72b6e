# frozen_string_literal: true

module Bunraku
  module Handlers
    # The life of the host.
    module Process
      @at_end = []

      class << self
        def start(debugs, environment, modules, load_path, is_watched)
          Link.debugs = debugs
          Loader.plugin_folders = load_path
          watch_files if is_watched
          require 'bunraku/newer_ruby' if (RUBY_VERSION.split('.').map(&:to_i) <=> [3, 4]) == 1
          require 'puppet'
          # Only a run of plans has this folder, and its plugins use Bolt's classes without a `require`.
          require 'bolt' if Loader.plugin_folders.any? { |folder| folder.end_with?('/bolt-interface') }
          @environment = [environment, modules]
          renew_environment
          nil
        end

        # Each call is a request and its arguments, and gets a reply of its own.
        def serve_each(*calls)
          calls.each { |call| Link.serve_ahead(Wire::Message.new('call', call)) }
          nil
        end

        # Registers state that must not pass from one compile to the next.
        def at_end_of_work(&block)
          @at_end << block
        end

        def now
          Puppet::Pops::Time::Timestamp.now
        end

        def watch_patches
          require 'bunraku/patch_watch'
          PatchWatch.start
          nil
        end

        # Gives whether this process may serve another compile.
        def end_work(unloads_functions)
          @at_end.each { |block| block.call(unloads_functions) }
          Wire.objects.clear
          renew_environment
          !Loader.half_loaded?
        end

        private

        # A module keeps its metadata.
        def renew_environment
          Puppet::Node::Environment.current = Puppet::Node::Environment.new(*@environment)
        end

        def watch_files
          return if Loader.watch

          require 'bunraku/file_watch'
          FileWatch.start
          Loader.watch = FileWatch
        end
      end
    end
  end
end
