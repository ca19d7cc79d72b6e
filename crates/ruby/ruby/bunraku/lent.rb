# frozen_string_literal: true

module Bunraku
  # Arrays and hashes that belong to Puppet code. Plugins change them in place, and Puppet code then sees that.
  #
  # Each comes with Bunraku's number for it. The same number gives the same object until the call that took it ends.
  module Lent
    Loan = Struct.new(:number, :object, :is_plain, :state) do
      # Says whether the object has changed since the last time.
      def look = state != (self.state = snapshot)

      private

      # Marshal by itself is many times quicker, but it would also see what a rich value keeps for its own use.
      def snapshot
        is_plain ? Marshal.dump(object) : Wire.dump(object)
      rescue TypeError
        Wire.dump(object)
      end
    end

    # The loans that each running call has taken, innermost last.
    @calls = []

    class << self
      def take(number, value)
        return value if number.nil? || @calls.empty?

        loan = @calls.flatten(1).find { |known| known.number == number } || Loan.new(number, value, Wire.was_plain).tap(&:look)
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
        changed = @calls.last&.select(&:look)
        return if changed.nil? || changed.empty?

        changed.zip(Link.ask('mutated', changed.to_h { |loan| [loan.number, loan.object] })) { |loan, number| loan.number = number }
      end
    end
  end
end
