# frozen_string_literal: true

module Bunraku
  module Handlers
    # The life of the host.
    module Process
      @at_end = []

      class << self
        def start(debugs, environment, modules, libraries)
          Link.debugs = debugs
          Loader.plugin_folders = libraries + modules.values.map { |root| "#{root}/lib" }
          require 'bunraku/newer_ruby' if (RUBY_VERSION.split('.').map(&:to_i) <=> [3, 4]) == 1
          require 'puppet'
          Puppet::Node::Environment.current = Puppet::Node::Environment.new(environment, modules)
          nil
        end

        # Each call is a request and its arguments, and gets a reply of its own.
        def serve_each(*calls, plain:)
          calls.each { |call| Link.serve_ahead(Wire::Message.new('call', call, plain)) }
          nil
        end

        # Registers state that must not pass from one compile to the next.
        def at_end_of_work(&block)
          @at_end << block
        end

        def watch_patches
          require 'bunraku/patch_watch'
          PatchWatch.start
          nil
        end

        def end_work
          @at_end.each(&:call)
          Wire.objects.clear
          nil
        end
      end
    end
  end
end
