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

    # Unlike the function of plans, this takes any folder, and leaves what is in it.
    def download_file(targets, source, destination, options = {}, _position = [])
      Bridge.call('bunraku::download', source.to_s, File.expand_path(destination), targets, for_function(options))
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

    # The steps inside these say for themselves when they start and end.
    def log_action(_description, _targets)
      yield
    end

    def log_plan(_name)
      yield
    end

    def with_node_logging(*)
      yield
    end

    # Parallel code has threads of its own, so no function needs to step aside for it.
    def in_parallel?
      false
    end

    # As in Bolt, an error is the block's result.
    def run_in_thread
      yield
    rescue StandardError => e
      e
    end

    def future
      Bridge.context['future']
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
    %i[function_call bundled_content file_source noop_mode apply yaml_plan].each do |name|
      define_method(:"report_#{name}") { |*| nil }
    end

    Bridge.refuse(self, "call a function of plans, such as 'run_plan' or 'background'", %i[
                    await_results batch_execute create_future finish_plan get_current_future get_current_plan_id
                    get_futures_for_plan plan_complete? queue_execute round_robin run_as= run_plan shutdown start_plan
                    subscribe transport transports unsubscribe wait
                  ])

    private

    # The executor's options, such as `run_as:`, as the functions of plans name them.
    def for_function(options, more = {})
      more.merge(options.compact.transform_keys { |name| "_#{name}" }, '_catch_errors' => true)
    end
  end
end
