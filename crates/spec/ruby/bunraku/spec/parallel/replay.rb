# frozen_string_literal: true

module Bunraku
  module Spec
    # Tells RSpec's reporter of what has happened in a fork. There is a method for each kind of event.
    class Replay
      TEXTS = %i[description full_description extra_failure_lines].freeze
      RESULT = %i[status started_at finished_at run_time pending_message pending_fixed].freeze

      # How an example has ended. `texts` is from its metadata, and `result` from its execution result.
      Outcome = Struct.new(:texts, :result, :exception, :pending_exception)

      # An exception may hold what Marshal can't write, or be of a class that only the fork has loaded.
      PortableError = Struct.new(:class_name, :message, :backtrace, :cause)

      class << self
        def outcome_of(example)
          result = example.execution_result
          parts = RESULT.to_h { |name| [name, plain(result.public_send(name))] }
          texts = example.metadata.slice(*TEXTS).compact
          Outcome.new(texts, parts, portable(result.exception), portable(result.pending_exception))
        end

        def portable(error, has_cause: true)
          return unless error

          cause = portable(error.cause, has_cause: false) if has_cause
          PortableError.new(error.class.name, String.new(error.message.to_s), error.backtrace.to_a, cause)
        end

        private

        def plain(part)
          part.is_a?(Time) ? part.to_f : part
        end
      end

      def initialize(subjects, reporter)
        @subjects = subjects
        @reporter = reporter
      end

      %i[example_group_started example_group_finished].each do |event|
        define_method(event) { |index| @reporter.public_send(event, @subjects[index]) }
      end

      %i[message deprecation].each { |event| define_method(event) { |content| @reporter.public_send(event, content) } }

      def outside_examples(error, context)
        @reporter.notify_non_example_exception(rebuilt(error), context)
      end

      def example(index, outcome)
        example = @subjects[index]
        @reporter.example_started(example)
        restore(example, outcome)
        @reporter.example_finished(example)
        @reporter.public_send(:"example_#{example.execution_result.status}", example)
        RSpec.world.wants_to_quit = true if @reporter.fail_fast_limit_met?
      end

      private

      def restore(example, outcome)
        example.metadata.update(outcome.texts)
        result = example.execution_result
        outcome.result.each do |name, part|
          result.public_send(:"#{name}=", name.end_with?('_at') ? Time.at(part) : part)
        end
        result.exception = rebuilt(outcome.exception)
        result.pending_exception = rebuilt(outcome.pending_exception)
        example.instance_variable_set(:@exception, result.exception)
      end

      def rebuilt(portable)
        return unless portable

        kind = Class.new(StandardError)
        %i[name to_s].each { |method| kind.define_singleton_method(method) { portable.class_name.to_s } }
        cause = rebuilt(portable.cause)
        kind.define_method(:cause) { cause }
        kind.new(portable.message).tap { |error| error.set_backtrace(portable.backtrace) }
      end
    end
  end
end
