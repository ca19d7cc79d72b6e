# frozen_string_literal: true

module Bunraku
  module Spec
    module Matchers
      # `run.with_params(…).and_return(…)`.
      class Run
        def initialize
          @arguments = []
        end

        def with_params(*arguments)
          @arguments = arguments
          # Now, since a function may change them.
          @shown = arguments.inspect[1..-2]
          self
        end

        def with_lambda(&block)
          @block = block
          self
        end

        def and_return(value)
          @returns = [value]
          self
        end

        def and_raise_error(error, message = nil)
          @error_class, @message = error.is_a?(String) || error.is_a?(Regexp) ? [Exception, error] : [error, message]
          self
        end

        def matches?(function)
          @name = function&.func_name
          # No expected error can stand for this one.
          RSpec::Expectations.fail_with('there is no such function in the modulepath') unless function
          call(function)
          return raised_as_expected? if @error_class

          @error.nil? && (@returns.nil? || returned_as_expected?(@returns.first))
        end

        def description
          "run #{@name}(#{@shown}) and #{expectation}"
        end

        def failure_message
          heading = "expected #{@name}(#{@shown}) to #{expectation}, but it"
          return "#{heading} returned #{@result.inspect}#{difference}" unless @error

          formatter = RSpec.configuration.backtrace_formatter
          places = @error.backtrace.to_a.lazy.filter_map { |line| formatter.backtrace_line(line) }.first(3)
          ["#{heading} raised #{@error.class}: #{@error.message}", *places.map { |place| "  #{place}" }].join("\n")
        end

        def failure_message_when_negated
          "expected #{@name}(#{@shown}) not to #{expectation}"
        end

        def supports_block_expectations?
          true
        end

        private

        def call(function)
          @error = nil
          @result = function.execute(*@arguments, &@block)
        rescue Exception => e # rubocop:disable Lint/RescueException -- a spec may expect any
          Lacks.note(e)
          @error = e
        end

        def raised_as_expected?
          return false unless @error.is_a?(@error_class)

          @message.is_a?(Regexp) ? @message.match?(@error.message) : @message.nil? || @message == @error.message
        end

        def returned_as_expected?(expected)
          return !(@result =~ expected).nil? if expected.is_a?(Regexp)
          return expected === @result if matcher?(expected) # rubocop:disable Style/CaseEquality

          @result == expected
        end

        # These two are all that rspec-puppet takes for more than a value.
        def matcher?(expected)
          is_kind_of = defined?(RSpec::Mocks::Space) && expected.is_a?(RSpec::Mocks::ArgumentMatchers::KindOf)
          is_kind_of || expected.is_a?(RSpec::Matchers::AliasedMatcher)
        end

        def expectation
          return "raise #{@error_class}#{" with the message #{@message.inspect}" if @message}" if @error_class
          return 'succeed' unless @returns

          "#{@returns.first.is_a?(Regexp) ? 'match' : 'return'} #{@returns.first.inspect}"
        end

        def difference
          Explanation.diff(@returns.first, @result) if @returns && !@error_class
        end
      end
    end
  end
end
