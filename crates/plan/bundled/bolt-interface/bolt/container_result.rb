# frozen_string_literal: true

module Bolt
  # How a container of `run_container` ended.
  class ContainerResult
    include Bridge::Proxy
    include Bridge::AsJson
    Bridge.wraps('ContainerResult') { |handle| of(handle) }

    attr_reader :handle

    members :value, :[], :stdout, :stderr, :ok, :status, :error, :to_data
    alias ok? ok
    alias success? ok

    def initialize(value = nil, object: nil)
      @handle = Bridge.call('bunraku::container_result', value || {}, object).handle
    end

    def object
      to_data['object']
    end

    def safe_value
      to_data['value']
    end

    def error_hash
      self['_error']
    end

    def ==(other)
      other.is_a?(ContainerResult) && value == other.value
    end
    alias eql? ==

    def hash
      value.hash
    end
  end
end
