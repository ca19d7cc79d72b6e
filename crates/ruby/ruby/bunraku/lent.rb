# frozen_string_literal: true

module Bunraku
  # Arrays and hashes that belong to Puppet code. Plugins change them in place, and Puppet code then sees that.
  #
  # Each comes with Bunraku's number for it, and the same number gives the same object until the outermost call ends.
  module Lent
    Loan = Struct.new(:object, :state)

    @loans = {}
    @depth = 0

    class << self
      def take(number, value) = number ? (@loans[number] ||= Loan.new(value, Wire.dump(value))).object : value

      def during
        @depth += 1
        yield.tap { report }
      ensure
        @loans.clear if (@depth -= 1).zero?
      end

      # Tells Bunraku what has changed. It gives each changed value a new number.
      def report
        changed = @loans.select do |_, loan|
          before = loan.state
          before != (loan.state = Wire.dump(loan.object))
        end
        return if changed.empty?

        numbers = Link.ask('mutated', changed.transform_values(&:object))
        numbers.zip(changed) { |number, (old, _)| @loans[number] = @loans.delete(old) }
      end
    end
  end
end
