# frozen_string_literal: true

module Bunraku
  # Arrays and hashes that belong to Puppet code. Plugins change them in place, and Puppet code then sees that.
  #
  # Each comes with Bunraku's number for it. The same number gives the same object until the call that took it ends.
  # A string has no number, so Bunraku learns only its old and its new text.
  module Lent
    # One lent object. `state` is how it looked the last time, and `is_plain` says that it came without rich values.
    Loan = Struct.new(:number, :object, :is_plain, :state) do
      # Whether the object has changed since this was last asked.
      def changed?
        former = state
        self.state = snapshot
        state != former
      end

      # Marshal by itself is many times quicker, but it would also see what a rich value keeps for its own use.
      def snapshot
        is_plain ? Marshal.dump(object) : Wire.dump(object)
      rescue TypeError
        Wire.dump(object)
      end
    end

    # The loans that each running call has taken, innermost last.
    @calls = []
    # Likewise the strings, each with a copy of its first text.
    @strings = []

    class << self
      # The object to give a plugin for a value from Bunraku. Without a number, the value is not lent.
      def take(number, value, plain:)
        @strings.last&.push([value.dup, value]) if value.is_a?(String)
        return value if number.nil? || @calls.empty?

        loan = @calls.flatten(1).find { |known| known.number == number } || new_loan(number, value, plain)
        @calls.last << loan unless @calls.last.any? { |known| known.equal?(loan) }
        loan.object
      end

      # For a copy of a value, whose strings are still the caller's.
      def take_strings(value)
        case value
        when String then take(nil, value, plain: true)
        when Array then value.each { |element| take_strings(element) }
        when Hash then value.each_value { |element| take_strings(element) }
        end
      end

      # Runs one call of a plugin, and reports what it changed.
      def during
        @calls.push([])
        @strings.push([])
        result = yield
        report
        changed = @strings.last.reject { |old, now| old.b == now.b }
        Link.ask('mutated_strings', changed) unless changed.empty?
        result
      ensure
        @calls.pop
        @strings.pop
      end

      # Tells Bunraku what the innermost call has changed. It gives each changed value a new number.
      def report
        changed = @calls.last&.select(&:changed?)
        return if changed.nil? || changed.empty?

        numbers = Link.ask('mutated', changed.to_h { |loan| [loan.number, loan.object] })
        changed.zip(numbers) { |loan, number| loan.number = number }
      end

      private

      def new_loan(number, value, is_plain)
        loan = Loan.new(number, value, is_plain)
        loan.state = loan.snapshot
        loan
      end
    end
  end
end
