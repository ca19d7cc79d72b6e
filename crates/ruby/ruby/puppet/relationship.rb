# frozen_string_literal: true

module Puppet
  # An edge between two resources, as a type's own `autorequire` method gives it.
  class Relationship
    attr_accessor :source, :target, :event, :callback

    def initialize(source, target, options = {})
      @source = source
      @target = target
      @event, @callback = options.to_h.transform_keys(&:to_sym).values_at(:event, :callback)
    end

    def label
      { callback: callback, event: event }.compact
    end

    def ref
      "#{source} => #{target}"
    end
    alias to_s ref
  end
end
