# frozen_string_literal: true

module Puppet
  module Util
    # `debug`, `notice`, `warning` and the rest, for whatever includes it.
    module Logging
      LEVELS = %i[debug info notice warning err alert emerg crit].freeze
      SAID = {} # rubocop:disable Style/MutableConstant -- the keys of what is said only once

      (LEVELS - [:debug]).each do |level|
        define_method(level) { |*words, &block| send_log(level, block ? block.call(*words) : words.join(' ')) }
      end

      # Plugins call it in their inner loops, and a plain method is much quicker than one made from a block.
      def debug(*words)
        send_log(:debug, block_given? ? yield(*words) : words.join(' ')) if Bunraku::Link.debugs
      end

      def send_log(level, message)
        Bunraku::Link.log(level, message, log_source)
      end

      def log_exception(error, message = :default, **)
        err(message == :default ? error.message : message)
      end

      def warn_once(kind, key, message, _file = nil, _line = nil, level = :warning)
        return if SAID.key?([kind, key]) || Array(Puppet[:disable_warnings]).join(',').include?(kind.to_s)

        SAID[[kind, key]] = true
        send_log(level, message)
      end

      def deprecation_warning(message, key = nil)
        warn_once('deprecations', key || message, message)
      end

      def puppet_deprecation_warning(message, options = {})
        deprecation_warning(message, options[:key])
      end

      def debug_once(message)
        warn_once('debug', message, message, nil, nil, :debug)
      end

      private

      # Who speaks. Nothing for the program itself.
      def log_source
        nil
      end
    end
  end
end
