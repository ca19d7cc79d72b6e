# frozen_string_literal: true

module Bolt
  # What `Puppet.lookup(:bolt_executor)` gives. A failure on a target is only in the results.
  class Executor
    def run_command(targets, command, options = {}, _position = [])
      Bridge.call('run_command', command, targets, for_function(options))
    end

    def run_script(targets, script, arguments, options = {}, _position = [])
      Bridge.call('run_script', File.expand_path(script), targets, for_function(options, 'arguments' => arguments))
    end

    def run_task(targets, task, arguments, options = {}, *)
      Bridge.call('run_task', task.name, targets, for_function(options, arguments))
    end

    # `by_target` has the parameters for each target.
    def run_task_with(by_target, task, options = {}, _position = [])
      Bridge.call('run_task_with', task.name, by_target.keys, for_function(options)) { |target| by_target[target] }
    end

    def upload_file(targets, source, destination, options = {}, _position = [])
      Bridge.call('upload_file', File.expand_path(source), destination, targets, for_function(options))
    end

    def wait_until_available(targets, **options)
      Bridge.call('wait_until_available', targets, for_function({}, options.compact.transform_keys(&:to_s)))
    end

    def prompt(text, options)
      Bridge.call('prompt', text, options.transform_keys(&:to_s))
    end

    def without_default_logging(&block)
      Bridge.call('without_default_logging', &block)
    end

    # The steps inside say for themselves when they start and end.
    def log_action(_description, _targets)
      yield
    end

    def publish_event(event)
      case event[:type]
      when :message then Bridge.call('out::message', event[:message])
      when :verbose then Bridge.call('out::verbose', event[:message])
      when :log then Logger.logger(self).public_send(event[:level], event[:message])
      else raise ArgumentError, "Bunraku has no event #{event[:type].inspect}; it has :message, :verbose and :log"
      end
    end

    def noop
      Bridge.context['noop']
    end

    def run_as
      Bridge.context['run_as']
    end

    # These feed Bolt's analytics, and Bunraku sends none.
    %i[report_function_call report_bundled_content report_file_source report_noop_mode].each do |name|
      define_method(name) { |*| nil }
    end

    private

    # The executor's options, such as `run_as:`, as the functions of plans name them.
    def for_function(options, more = {})
      more.merge(options.compact.transform_keys { |name| "_#{name}" }, '_catch_errors' => true)
    end
  end
end
