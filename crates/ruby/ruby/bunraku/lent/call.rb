# frozen_string_literal: true

module Bunraku
  module Lent
    # What one running call of a plugin has been given.
    class Call
      attr_accessor :loans

      def initialize
        @loans = []
        @strings = []
        @texts = []
        @wrappers = []
      end

      def watch(elements)
        elements.each do |element|
          if element.is_a?(String)
            @strings << element
            @texts << element.dup
          elsif wrapper?(element)
            @wrappers << [element, Wire.dump(element)]
          end
        end
      end

      # The old and the new text of each string that has changed.
      def changed_strings
        check_wrappers
        @texts == @strings ? [] : @texts.zip(@strings).reject { |old, now| old.b == now.b }
      end

      private

      # A Sensitive or an instance of an Object type, whose content has no number.
      def wrapper?(value)
        case value
        when Array, Hash, Integer, true, false, nil then false
        else value.respond_to?(:unwrap) || value.respond_to?(:_pcore_init_hash)
        end
      end

      def check_wrappers
        changed, = @wrappers.find { |wrapper, state| Wire.dump(wrapper) != state }
        return unless changed

        raise ArgumentError, "what a #{changed.class.name.split('::').last} holds was changed in place, which is not " \
                             "supported: change a copy, which 'dup' makes"
      end
    end
  end
end
