# frozen_string_literal: true

# Bolt's errors.
module Bolt
  # A failure with a kind. When a function raises one, the plan can catch it.
  class Error < RuntimeError
    attr_reader :kind, :details, :issue_code

    # From the data of a failure in Bunraku.
    def self.from_failure(data)
      classes = { 'run' => RunFailure, 'apply' => ApplyFailure, 'container' => ContainerFailure }
      error = classes.fetch(data['kind'][%r{\Abolt/(\w+)-failure\z}, 1], PlanFailure).allocate
      Error.instance_method(:initialize).bind_call(error, *data.values_at('msg', 'kind', 'details', 'issue_code'))
      error
    end

    def self.unknown_task(name)
      Error.new("there is no task '#{name}'", 'bolt/unknown-task')
    end

    def self.unknown_plan(name)
      Error.new("there is no plan '#{name}'", 'bolt/unknown-plan')
    end

    def initialize(msg, kind, details = nil, issue_code = nil)
      @kind = kind
      @details = details || {}
      @issue_code = issue_code
      super(msg)
    end

    def msg
      message
    end

    def to_h
      { 'kind' => kind, 'msg' => msg, 'details' => details, 'issue_code' => issue_code }.compact
    end

    def to_json(*arguments)
      to_h.to_json(*arguments)
    end

    def to_puppet_error
      Bridge.plain_call('bunraku::error', to_h)
    end
  end

  class PlanFailure < Error; end

  # An action that failed on some of its targets.
  class RunFailure < Error
    def initialize(result_set, action, object = nil)
      subject = [action, ("'#{object}'" if object)].compact.join(' ')
      details = { 'action' => action, 'object' => object, 'result_set' => result_set }
      super("#{subject} failed on #{result_set.error_set.targets.join(', ')}", 'bolt/run-failure', details)
    end

    def result_set
      details['result_set']
    end
  end

  # A catalog that failed on some of its targets.
  class ApplyFailure < RunFailure
    def initialize(result_set)
      super(result_set, 'apply', 'catalog')
      @kind = 'bolt/apply-failure'
    end
  end

  # A container that did not end with 0.
  class ContainerFailure < Error
    def initialize(result)
      details = { 'value' => result.value, 'object' => result.object }
      super("the container '#{result.object}' failed", 'bolt/container-failure', details)
    end

    def result
      ContainerResult.new(details['value'], object: details['object'])
    end
  end

  # A file that can't be used.
  class FileError < Error
    def initialize(msg, path)
      super(msg, 'bolt/file-error', 'path' => path)
    end
  end

  { CLIError: 'cli-error', ParseError: 'parse-error', ValidationError: 'validation-error' }.each do |name, kind|
    error_class = const_set(name, Class.new(Error))
    error_class.define_method(:initialize) { |msg| super(msg, "bolt/#{kind}") }
  end
end
