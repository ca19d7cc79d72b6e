# frozen_string_literal: true

module Bunraku
  module Spec
    # Fails an example that has needed something which Bunraku lacks, even if the example or a plugin has rescued that.
    module Lacks
      # As `failure.rs` has it.
      WORDS = 'Bunraku lacks what this needs: '
      NO_INTERFACE = "is not among Bunraku's plugin interfaces"

      # No StandardError, so that a plugin's `rescue` lets it pass.
      class Error < Exception; end # rubocop:disable Lint/InheritException

      # Sees each exception that goes to a compile, or comes from one.
      module Watch
        def report(error)
          Lacks.note(error)
          # A mock that a plugin has broken must not pass for an error of the compile.
          Lacks.keep(error) if error.class.name&.match?(/\A(RSpec::(Mocks|Expectations)|Mocha)::/)
          super
        end

        def build(*)
          super.tap { |error| Lacks.note(error) }
        end
      end
      Failure.singleton_class.prepend(Watch)

      class << self
        def refuse(what)
          raise keep(Error.new("#{WORDS}#{what}"))
        end

        def keep(error)
          @first ||= error
          error
        end

        # Keeps `error` if it comes of a lack.
        def note(error)
          return unless lack?(error)

          named = Error.new(error.message.start_with?(WORDS) ? error.message : "#{WORDS}#{error.message}")
          named.set_backtrace(error.backtrace || caller)
          keep(named)
        end

        # The first since this was last called.
        def take
          @first.tap { @first = nil }
        end

        private

        def lack?(error)
          return error.message.include?(WORDS) || error.message.include?(NO_INTERFACE) if error.is_a?(Puppet::Error)
          return false if error.is_a?(Failure::FromBunraku)

          Failure.send(:lacking?, error)
        end
      end
    end
  end
end
