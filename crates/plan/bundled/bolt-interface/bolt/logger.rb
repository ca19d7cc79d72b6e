# frozen_string_literal: true

module Bolt
  # Writes to the run's log.
  module Logger
    LEVELS = { trace: :debug, debug: :debug, info: :info, warn: :warning, error: :err, fatal: :crit }.freeze

    # What `Logger.logger` gives.
    class Channel
      LEVELS.each do |name, level|
        define_method(name) { |message = nil, &block| Bunraku::Link.log(level, message || block&.call) }
      end
    end

    @warned = {}

    class << self
      def logger(_source)
        Channel.new
      end

      def debug(message)
        Channel.new.debug(message)
      end

      def info(message)
        Channel.new.info(message)
      end

      def warn(_id, message)
        Channel.new.warn(message)
      end
      alias deprecate warn

      def warn_once(id, message)
        warn(id, message) unless @warned.key?(id)
        @warned[id] = true
      end
      alias deprecate_once warn_once
    end
  end
end
