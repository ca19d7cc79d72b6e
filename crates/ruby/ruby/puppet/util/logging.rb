# frozen_string_literal: true

module Puppet
  module Util
    # `debug`, `notice`, `warning` and the rest, for whatever includes it.
    module Logging
      LEVELS = %i[debug info notice warning err alert emerg crit].freeze
      SAID = {} # rubocop:disable Style/MutableConstant -- the keys of what is said only once

      LEVELS.each do |level|
        define_method(level) do |*words, &block|
          next if level == :debug && !Bunraku::Link.debugs

          send_log(level, block ? block.call(*words) : words.join(' '))
        end
      end

      def send_log(level, message) = Bunraku::Link.log(level, message, log_source)

      def log_exception(error, message = :default, **) = err(message == :default ? error.message : message)

      def warn_once(kind, key, message, _file = nil, _line = nil, level = :warning)
        return if SAID.key?([kind, key]) || Array(Puppet[:disable_warnings]).join(',').include?(kind.to_s)

        SAID[[kind, key]] = true
        send_log(level, message)
      end

      def deprecation_warning(message, key = nil) = warn_once('deprecations', key || message, message)
      def puppet_deprecation_warning(message, options = {}) = deprecation_warning(message, options[:key])
      def debug_once(message) = warn_once('debug', message, message, nil, nil, :debug)

      private

      # Who speaks. Nothing for the program itself.
      def log_source = nil
    end
  end
end
