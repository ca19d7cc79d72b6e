# frozen_string_literal: true

require 'json'

# The parent of a task in Ruby. The task defines `task`, which takes its parameters as keywords, and calls `run`.
class TaskHelper
  # A failure that the task words itself.
  class Error < RuntimeError
    attr_reader :kind, :details, :issue_code

    def initialize(msg, kind, details = nil)
      @kind = kind
      @details = details || {}
      super(msg)
    end

    def to_h
      { 'msg' => message, 'kind' => kind, 'details' => details }
    end
  end

  class << self
    # Reads the parameters, runs the task, and prints its result or its failure.
    def run
      instance = new
      outcome = instance.task(**JSON.parse($stdin.read, symbolize_names: true))
      print outcome.is_a?(Hash) ? JSON.generate(outcome) : outcome
    rescue StandardError => e
      print JSON.generate('_error' => failure_of(e, instance).to_h)
      exit 1
    end

    # The data with symbols as the keys of its hashes.
    def walk_keys(data)
      return data.map { |element| walk_keys(element) } if data.is_a?(Array)
      return data unless data.is_a?(Hash)

      data.transform_keys(&:to_sym).transform_values { |value| walk_keys(value) }
    end

    private

    def failure_of(exception, instance)
      return exception if exception.is_a?(Error)

      details = { 'backtrace' => exception.backtrace }
      details['debug'] = instance.debug_statements if instance&.debug_statements
      Error.new(exception.message, exception.class.name, details)
    end
  end

  # What `debug` was given, or nil. An unexpected exception has it among its details.
  attr_reader :debug_statements

  def debug(statement)
    @debug_statements = [*debug_statements, statement]
  end

  def task(_parameters = {})
    raise Error.new("#{self.class} must define the method 'task'", 'tasklib/not-implemented')
  end
end
