# frozen_string_literal: true

require 'bunraku/lent/loan'
require 'bunraku/lent/call'

module Bunraku
  # Arrays and hashes that belong to Puppet code. Plugins change them in place, and Puppet code then sees that.
  #
  # Each comes with Bunraku's number for it. The same number gives the same object until the outermost call ends, and
  # the object goes back as that number. A string has no number, so Bunraku learns only its old and its new text.
  module Lent
    # The running calls, innermost last.
    @calls = []
    @by_number = {}
    @by_object = {}.compare_by_identity

    class << self
      # The object to give a plugin for a value from Bunraku. `numbered` has arrays and hashes in it, by their numbers.
      def take(value, numbered = nil)
        return value if @calls.empty?

        value = with_known_parts(value, numbered) if numbered&.any? { |number, _| @by_number.key?(number) }
        numbered&.each { |number, part| add(number, part) unless @by_number.key?(number) }
        watch(value)
        value
      end

      # Runs one call of a plugin, and reports what it changed. With `passes_on`, the result may hold what is lent.
      def during(passes_on: false)
        @calls.push(call = Call.new)
        result = yield
        report
        changed = call.changed_strings
        Link.ask('mutated_strings', changed) unless changed.empty?
        passes_on ? returned(result) : result
      ensure
        @calls.pop
        forget_all if @calls.empty?
      end

      # Tells Bunraku what the innermost call has changed.
      def report
        renew if @calls.last&.loans&.any?(&:changed?)
      end

      # The value for a message, in which what is lent stands as its number.
      def returned(value)
        return value if @by_object.empty?

        loans = collections_in(value).filter_map { |part| @by_object[part] }
        return value if loans.empty?

        renew if loans.any?(&:changed?)
        Wire.convert(value, Hash.new { |_, part| @by_object[part]&.reference }.compare_by_identity)
      end

      # The same for a value that Puppet code is to keep, while the plugin may go on to change it.
      def shared(value)
        renew(value) unless @calls.empty? || collections_in(value).all? { |part| @by_object.key?(part) }
        returned(value)
      end

      private

      def add(number, object)
        @by_number[number] = @by_object[object] = Loan.new(number, object)
      end

      def forget_all
        @by_number.clear
        @by_object.clear
      end

      def watch(value)
        call = @calls.last
        call.watch([value])
        collections_in(value).each do |part|
          call.watch(Loan.elements(part))
          loan = @by_object[part]
          call.loans << loan if loan
        end
      end

      # Puts the objects that a plugin has already in the place of their new copies.
      def with_known_parts(value, numbered)
        known = {}.compare_by_identity
        numbered.each { |number, part| known[part] = @by_number[number].object if @by_number.key?(number) }
        collections_in(value).each do |part|
          part.send(part.is_a?(Hash) ? :transform_values! : :map!) { |element| known.fetch(element, element) }
        end
        known.fetch(value, value)
      end

      # Sends everything that is lent, since what holds a changed part has changed too. All get new numbers.
      def renew(*more)
        objects = collections_in(@by_object.keys + more).drop(1)
        copies, numbered = Link.ask('mutated', objects.map { |object| [@by_object[object]&.reference, object] })
        numbers = {}.compare_by_identity
        numbered.each { |number, copy| numbers[copy] = number }
        forget_all
        loans = objects.zip(copies).map { |object, copy| add(numbers.fetch(copy), object) }
        @calls.each { |call| call.loans = loans.dup }
      end

      # The value's arrays and hashes, each once, beginning with itself.
      def collections_in(value)
        return [] unless value.is_a?(Array) || value.is_a?(Hash)

        seen = {}.compare_by_identity
        seen[value] = true
        (found = [value]).each do |part|
          (part.is_a?(Hash) ? part.values : part).each do |element|
            next unless (element.is_a?(Array) || element.is_a?(Hash)) && !seen[element]

            seen[element] = true
            found << element
          end
        end
      end
    end
  end
end
