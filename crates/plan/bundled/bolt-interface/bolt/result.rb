# frozen_string_literal: true

module Bolt
  # What one action gave on one target. Its parts come from Bunraku at their first use.
  class Result
    include Bridge::Proxy
    include Bridge::AsJson
    Bridge.wraps('Result') { |handle| of(handle) }

    members :error, :to_data

    def self.from_exception(target, exception, action: 'action', **)
      kind = 'puppetlabs.tasks/exception-error'
      failure = exception if exception.is_a?(Error)
      failure ||= Error.new(exception.message, kind, { 'class' => exception.class.name }, 'EXCEPTION')
      new(target, error: failure.to_h, action: action)
    end

    def self.for_lookup(target, key, value)
      new(target, value: { 'value' => value }, action: 'lookup', object: key)
    end

    def self.create_details(position)
      { 'file' => position[0], 'line' => position[1] }.compact
    end

    def self.for_command(target, value, action, command, position)
      error = with_place(Bridge.call('bunraku::command_error', value['exit_code']), position)
      new(target, value: value, error: error, action: action, object: command)
    end

    def self.for_task(target, *output, task, position)
      value = Bridge.call('bunraku::task_value', *output)
      new(target, value: value, error: with_place(value['_error'], position), action: 'task', object: task)
    end

    def self.for_upload(target, source, destination)
      new(target, action: 'upload', object: source, message: "Uploaded '#{source}' to '#{target.host}:#{destination}'")
    end

    def self.for_download(target, source, destination, download)
      text = "Downloaded '#{target.host}:#{source}' to '#{destination}'"
      new(target, action: 'download', object: source, message: text, value: { 'path' => download })
    end

    def self.from_asserted_args(target, value)
      new(target, value: value)
    end

    def self.with_place(error, position)
      error&.merge('details' => create_details(position).merge(error['details']))
    end
    private_class_method :with_place

    def initialize(target, error: nil, message: nil, value: nil, action: 'action', object: nil)
      @target = target
      @value = (value || {}).merge({ '_error' => error, '_output' => message }.compact)
      @action = action
      @object = object
    end

    %i[target value action object].each do |name|
      define_method(name) do
        instance_variable_set(:"@#{name}", member(name)) unless instance_variable_defined?(:"@#{name}")
        instance_variable_get(:"@#{name}")
      end
    end

    # One that Ruby made may still change, so it gets a new handle when it has.
    def handle
      return @handle if @handle && (@sent.nil? || @sent == @value)

      @sent = Util.deep_clone(@value)
      @handle = Bridge.call('bunraku::result', @target, @value, @action, @object).handle
    end

    def [](key)
      value[key]
    end

    def message
      self['_output']
    end

    def message?
      message.to_s.match?(/\S/)
    end

    def error_hash
      self['_error']
    end

    def sensitive
      self['_sensitive']
    end

    def ok?
      error_hash.nil?
    end
    alias ok ok?
    alias success? ok?

    def status
      ok? ? 'success' : 'failure'
    end

    def safe_value
      to_data['value']
    end

    def generic_value
      safe_value.slice(*(value.keys - %w[_error _output]))
    end

    def ==(other)
      other.instance_of?(self.class) && [target, value] == [other.target, other.value]
    end
    alias eql? ==

    def hash
      [target, value].hash
    end
  end
end
