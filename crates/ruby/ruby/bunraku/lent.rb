# frozen_string_literal: true

module Bunraku
  # Arrays and hashes that belong to Puppet code. Plugins change them in place, and Puppet code then sees that.
  #
  # Each comes with Bunraku's number for it. The same number gives the same object until the call that took it ends.
  module Lent
    Loan = Struct.new(:number, :object, :state)

    # The loans that each running call has taken, innermost last.
    @calls = []

    class << self
      def take(number, value)
        return value if number.nil? || @calls.empty?

        loan = @calls.flatten(1).find { |known| known.number == number } || Loan.new(number, value, Wire.dump(value))
        @calls.last << loan unless @calls.last.any? { |known| known.equal?(loan) }
        loan.object
      end

      def during
        @calls.push([])
        yield.tap { report }
      ensure
        @calls.pop
      end

      # Tells Bunraku what the innermost call has changed. It gives each changed value a new number.
      def report
        changed = @calls.last&.select do |loan|
          before = loan.state
          before != (loan.state = Wire.dump(loan.object))
        end
        return if changed.nil? || changed.empty?

        changed.zip(Link.ask('mutated', changed.to_h { |loan| [loan.number, loan.object] })) { |loan, number| loan.number = number }
      end
    end
  end
end
