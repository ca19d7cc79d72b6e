# frozen_string_literal: true

module Bunraku
  module Spec
    # Tells RSpec's reporter of what has happened in a fork. There is a method for each kind of event.
    class Replay
      RESULT = %i[status started_at finished_at run_time pending_message pending_fixed].freeze

      class << self
        def outcome_of(example)
          result = example.execution_result
          texts = example.metadata.values_at(:description, :full_description, :extra_failure_lines)
          errors = [result.exception, result.pending_exception].map { |error| error && portable(error) }
          [texts, RESULT.map { |part| plain(result.public_send(part)) }, errors]
        end

        # An exception may hold what Marshal can't write, or be of a class that only the fork has loaded.
        def portable(error, has_cause: true)
          cause = portable(error.cause, has_cause: false) if has_cause && error.cause
          [error.class.name, String.new(error.message.to_s), error.backtrace.to_a, cause]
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
        @reporter.notify_non_example_exception(rebuilt(*error), context)
      end

      def example(index, outcome)
        example = @subjects[index]
        @reporter.example_started(example)
        restore(example, *outcome)
        @reporter.example_finished(example)
        @reporter.public_send(:"example_#{example.execution_result.status}", example)
        RSpec.world.wants_to_quit = true if @reporter.fail_fast_limit_met?
      end

      private

      def restore(example, texts, parts, errors)
        %i[description full_description extra_failure_lines].zip(texts) do |key, text|
          example.metadata[key] = text if text
        end
        result = example.execution_result
        RESULT.zip(parts) { |name, part| result.public_send(:"#{name}=", name.end_with?('_at') ? Time.at(part) : part) }
        result.exception, result.pending_exception = errors.map { |error| error && rebuilt(*error) }
        example.instance_variable_set(:@exception, result.exception)
      end

      def rebuilt(class_name, message, backtrace, cause)
        kind = Class.new(StandardError)
        %i[name to_s].each { |method| kind.define_singleton_method(method) { class_name.to_s } }
        earlier = cause && rebuilt(*cause)
        kind.define_method(:cause) { earlier }
        kind.new(message).tap { |error| error.set_backtrace(backtrace) }
      end
    end
  end
end
