# frozen_string_literal: true

module Bunraku
  module Lent
    # One lent array or hash, and what it held when Bunraku last saw it. Those inside it are loans of their own.
    class Loan
      attr_reader :object

      def self.elements(collection)
        collection.is_a?(Hash) ? collection.flatten : collection
      end

      def initialize(number, object)
        @number = number
        @object = object
        @elements = Loan.elements(object).map { |element| element.is_a?(String) ? element.dup : element }
      end

      def changed?
        !@elements.eql?(Loan.elements(@object))
      end

      # What Bunraku reads as the very value that it lent.
      def reference
        Wire::Rich.new(['lent', @number])
      end
    end
  end
end
