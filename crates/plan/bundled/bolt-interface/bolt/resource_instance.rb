# frozen_string_literal: true

module Bolt
  # What a plan has noted of one resource on a target.
  class ResourceInstance
    include Bridge::Proxy
    Bridge.wraps('ResourceInstance') { |handle| of(handle) }

    attr_reader :handle

    members :target, :type, :title, :state, :desired_state, :events, :reference, :[], :add_event, :set_state,
            :overwrite_state, :set_desired_state, :overwrite_desired_state
    alias to_s reference

    def initialize(attributes)
      @handle = Bridge.create('ResourceInstance', attributes).handle
    end

    def to_hash
      %w[target type title state desired_state events].to_h { |name| [name, member(name)] }
    end

    def to_json(*arguments)
      to_hash.to_json(*arguments)
    end

    def ==(other)
      other.is_a?(ResourceInstance) && [target, reference] == [other.target, other.reference]
    end
    alias eql? ==

    def hash
      [target, reference].hash
    end
  end
end
