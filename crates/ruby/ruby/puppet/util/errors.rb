# frozen_string_literal: true

module Puppet
  module Util
    # Ways to fail, for types, parameters and providers.
    module Errors
      def self.error_location(file, line = nil, column = nil)
        parts = { file: file, line: line, column: column }.reject { |_, value| value.to_s.empty? }
        parts.empty? ? '' : "(#{parts.map { |name, value| "#{name}: #{value}" }.join(', ')})"
      end

      def self.error_location_with_space(...)
        text = error_location(...)
        text.empty? ? text : " #{text}"
      end

      def devfail(message)
        raise(Puppet::DevError, message)
      end

      # Takes an exception's class first and its cause last, if they are given.
      def fail(*words)
        kind = words.first.is_a?(Class) ? words.shift : Puppet::Error
        words.pop if words.size > 1 && words.last.is_a?(Exception)
        raise kind, words.join(' ')
      end
    end
  end
end
