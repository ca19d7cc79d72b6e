# frozen_string_literal: true

require 'bunraku/loan'

module Bunraku
  # Arrays and hashes that belong to Puppet code. Plugins change them in place, and Puppet code then sees that.
  #
  # Each comes with Bunraku's number for it. The same number gives the same object until the call that took it ends,
  # and the object goes back as that number. A string has none, so Bunraku learns only its old and its new text.
  module Lent
    # A running call. Its `loans` have numbers, and `numbers` are those that no outer call had. In its `copies`, only
    # the strings may belong to Puppet code. `strings` are the old and new texts of those that it has changed so far.
    Call = Struct.new(:loans, :numbers, :copies, :strings)

    # Innermost last.
    @calls = []
    @objects = {}

    class << self
      # The object to give a plugin for a value from Bunraku. `numbered` has arrays and hashes in it, by their numbers.
      def take(value, numbered = nil)
        call = @calls.last or return value

        value = lend(call, value, numbered) if numbered
        loose = loose_elements(value) unless numbered && @objects[numbered.first.first].equal?(value)
        call.copies << Loan.new([loose]) if loose
        value
      end

      # Runs one call of a plugin, and reports what it changed. With `passes_on`, the result may hold what is lent.
      def during(passes_on: false)
        @calls.push(call = Call.new([], [], [], []))
        result = yield
        report
        Link.ask('mutated_strings', call.strings) unless call.strings.empty?
        passes_on ? referring(result) : result
      ensure
        forget(@calls.pop.numbers)
      end

      # Tells Bunraku what the innermost call has changed.
      def report
        call = @calls.last or return

        call.copies.select(&:changed?).each { |copy| note_strings(copy) }
        renew if call.loans.any?(&:changed?)
      end

      # The value for a message, in which what is lent stands as its number. Changes must be reported first.
      def referring(value)
        return value if @objects.empty? || !collection?(value)

        Wire.convert(value, Hash.new { |_, part| reference_to(part) }.compare_by_identity)
      end

      # The same, and it reports them if the value holds anything that is lent.
      def returned(value)
        return value if @objects.empty? || collections_in(value).none? { |part| numbers.key?(part) }

        report
        referring(value)
      end

      # The same for a value that Puppet code is to keep, while the plugin may go on to change it.
      def shared(value)
        renew(value) if collection?(value) && !@calls.empty?
        referring(value)
      end

      private

      def collection?(value)
        value.is_a?(Array) || value.is_a?(Hash)
      end

      # By the object.
      def numbers
        @numbers ||= @objects.each_with_object({}.compare_by_identity) { |(number, part), all| all[part] = number }
      end

      def forget(ended)
        return if ended.empty?

        ended.size == @objects.size ? @objects.clear : ended.each { |number| @objects.delete(number) }
        @numbers = nil
      end

      def lend(call, value, numbered)
        known = @objects.empty? ? [] : numbered.keys & @objects.keys
        value = with_known_parts(value, numbered, known) unless known.empty?
        @objects.update(numbered)
        @numbers = nil
        call.numbers.concat(numbered.keys - known)
        call.loans << Loan.new(numbered.values)
        value
      end

      # Puts the objects that a plugin has already in the place of their new copies.
      def with_known_parts(value, numbered, known)
        originals = {}.compare_by_identity
        known.each { |number| numbered[number] = originals[numbered[number]] = @objects[number] }
        collections_in(value) { |part| originals.key?(part) }.each do |part|
          part.send(part.is_a?(Hash) ? :transform_values! : :map!) { |element| originals.fetch(element, element) }
        end
        originals.fetch(value, value)
      end

      # What the arrays and hashes without a number hold, or else the value itself if it is worth watching.
      def loose_elements(value)
        return [value] if value.is_a?(String) || value.is_a?(Wire::Wrapper)
        return unless collection?(value)

        own = collections_in(value) { |part| numbers.key?(part) }
        own.flat_map { |part| part.is_a?(Hash) ? part.values : part }
      end

      def reference_to(object)
        Wire::Rich.new(['lent', numbers[object]]) if numbers.key?(object)
      end

      def note_strings(loan)
        @calls.last.strings.concat(loan.changed_strings)
        loan.remember
      end

      # Sends all that is lent, since what holds a changed part has changed too, and what is new in it or in `more`.
      def renew(*more)
        @calls.flat_map(&:loans).uniq.each { |loan| note_strings(loan) }
        objects = collections_in(@objects.values + more).drop(1)
        copies, numbered = Link.ask('mutated', objects.map { |object| [reference_to(object), object] })
        originals = {}.compare_by_identity
        copies.zip(objects) { |copy, object| originals[copy] = object }
        numbered.select! { |_, copy| originals.key?(copy) }
        share_among_calls(numbered.transform_values! { |copy| originals[copy] })
      end

      # A change may have put one call's part into another's, so all now last as long as the outermost.
      def share_among_calls(numbered)
        @objects = numbered
        @numbers = nil
        loan = Loan.new(numbered.values)
        @calls.each do |call|
          call.loans = [loan]
          call.numbers = call.equal?(@calls.first) ? numbered.keys : []
        end
      end

      # The value's arrays and hashes, each once, beginning with itself. The block names those to pass over.
      def collections_in(value)
        return [] if !collection?(value) || (block_given? && yield(value))

        seen = {}.compare_by_identity
        seen[value] = true
        (found = [value]).each do |collection|
          elements = collection.is_a?(Hash) ? collection.values : collection
          elements.grep(Array).concat(elements.grep(Hash)).each do |part|
            found << part unless seen[part] || (block_given? && yield(part))
            seen[part] = true
          end
        end
      end
    end
  end
end
