# frozen_string_literal: true

module Bunraku
  module Spec
    module Matchers
      # `compile`: the code compiles, an agent would take each resource, and there is no cycle.
      class Compile
        include OfCatalog

        # A relationship with a resource that is not in the catalog fails in any case.
        def with_all_deps
          self
        end

        def and_raise_error(expected)
          @expected = expected
          self
        end

        def matches?(subject)
          @cycles = finished_catalog_of(subject).to_ral.cycles
          @cycles.empty? && @expected.nil?
        rescue Puppet::Error => e
          @error = e
          @expected.is_a?(Regexp) ? @expected.match?(e.message) : @expected == e.message
        end

        def description
          return 'compile into a catalogue without dependency cycles' unless @expected

          words = @expected.is_a?(Regexp) ? 'an error matching' : 'the error'
          "fail to compile and raise #{words} #{@expected.inspect}"
        end

        def failure_message
          return error_message if @error
          return "expected that the catalogue would #{description}, but it compiles" if @cycles.empty?

          "dependency cycles found:#{@cycles.map { |cycle| "\n  (#{cycle.join(' => ')})" }.join}"
        end

        # The same for a reader alone, without Puppet's words.
        def reason
          @error.is_a?(Compiles::Explained) ? @error.explanation : failure_message
        end

        private

        # With Puppet's words too, since some specs match on this failure.
        def error_message
          explanation = "\n#{@error.explanation}" if @error.is_a?(Compiles::Explained)
          heading = @expected ? "expected that the catalogue would #{description}, but got" : 'error during compilation'
          ["#{heading}: #{@error.message}", *explanation].join("\n")
        end
      end
    end
  end
end
