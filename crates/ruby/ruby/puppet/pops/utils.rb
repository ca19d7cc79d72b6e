# frozen_string_literal: true

module Puppet
  module Pops
    # Numbers as the language writes them.
    module Utils
      INTEGER = /\A([+-]?)\s*(0[xX]\h+|0[0-7]+|0|[1-9]\d*)\z/.freeze
      FLOAT = /\A([+-]?)\s*((?:0|[1-9]\d*)(?:\.\d+)?(?:[eE]-?\d+)?)\z/.freeze

      # The number and its base, or nil.
      def self.to_n_with_radix(value)
        return [value, 10] if value.is_a?(Numeric)
        return unless value.is_a?(String)

        sign, digits = INTEGER.match(value.strip)&.captures
        return [Integer("#{sign}#{digits}"), radix_of(digits)] if digits

        sign, digits = FLOAT.match(value.strip)&.captures
        [Float("#{sign}#{digits}"), 10] if digits
      end

      def self.to_n(value)
        to_n_with_radix(value)&.first
      end

      def self.radix_of(digits)
        return 16 if digits.match?(/x/i)

        digits.match?(/\A0./) ? 8 : 10
      end
      private_class_method :radix_of
    end
  end
end
