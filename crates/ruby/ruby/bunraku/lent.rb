# frozen_string_literal: true

require 'bunraku/loan'

module Bunraku
  # Arrays and hashes that belong to Puppet code. Plugins change them in place, and Puppet code then sees that.
  #
  # Each comes with Bunraku's number for it. The same number gives the same object until the call that took it ends,
  # and the object goes back as that number. A string has none, so Bunraku learns only its old and its new text.
  module Lent
    # What a running call has been given, those of them that no outer call had, and the old and new texts of the strings
    # that it has changed so far.
    Call = Struct.new(:loans, :own, :strings)

    # Innermost last.
    @calls = []
    @by_number = {}
    @by_object = {}.compare_by_identity

    class << self
      # The object to give a plugin for a value from Bunraku. `numbered` has arrays and hashes in it, by their numbers.
      def take(value, numbered = nil)
        call = @calls.last or return value

        if numbered
          value = with_known_parts(value, numbered) if numbered.any? { |number, _| @by_number.key?(number) }
          numbered.each { |number, part| call.loans << (@by_number[number] || lend(call, number, part)) }
        end
        call.loans.concat(unnumbered(value)) unless @by_object.key?(value)
        value
      end

      # Runs one call of a plugin, and reports what it changed. With `passes_on`, the result may hold what is lent.
      def during(passes_on: false)
        @calls.push(call = Call.new([], [], []))
        result = yield
        report
        Link.ask('mutated_strings', call.strings) unless call.strings.empty?
        passes_on ? referring(result) : result
      ensure
        @calls.pop.own.each { |loan| forget(loan) }
      end

      # Tells Bunraku what the innermost call has changed.
      def report
        renew if @calls.last&.loans&.any?(&:changed?)
      end

      # The value for a message, in which what is lent stands as its number.
      def returned(value)
        return value if @by_object.empty?

        renew if collections_in(value).any? { |part| @by_object[part]&.changed? }
        referring(value)
      end

      # The same for a value that Puppet code is to keep, while the plugin may go on to change it.
      def shared(value)
        renew(value) unless @calls.empty? || collections_in(value).empty?
        referring(value)
      end

      private

      def lend(call, number, object)
        call.own << (loan = Loan.new(number, object))
        @by_number[number] = @by_object[object] = loan
      end

      def forget(loan)
        @by_number.delete(loan.number)
        @by_object.delete(loan.object)
      end

      def unnumbered(value)
        return [Loan.new(nil, [value])] if value.is_a?(String) || value.is_a?(Wire::Wrapper)

        collections_in(value) { |part| @by_object.key?(part) }.map! { |part| Loan.new(nil, part) }
      end

      # Puts the objects that a plugin has already in the place of their new copies.
      def with_known_parts(value, numbered)
        known = {}.compare_by_identity
        numbered.each { |number, part| known[part] = @by_number[number].object if @by_number.key?(number) }
        collections_in(value) { |part| known.key?(part) }.each do |part|
          part.send(part.is_a?(Hash) ? :transform_values! : :map!) { |element| known.fetch(element, element) }
        end
        known.fetch(value, value)
      end

      # What is `outdated` goes whole.
      def referring(value, outdated = {})
        return value if @by_object.empty? || !(value.is_a?(Array) || value.is_a?(Hash))

        references = Hash.new { |_, part| @by_object[part]&.reference unless outdated.key?(part) }
        Wire.convert(value, references.compare_by_identity)
      end

      # Sends what has changed and all that holds it, and the new arrays and hashes in those and in `more`.
      def renew(*more)
        changed = (@calls.last.loans | @by_object.values).select(&:changed?)
        @calls.last.strings.concat(changed.flat_map(&:changed_strings))
        lent, unlent = changed.partition(&:number)
        unlent.each { |loan| loan.renew(nil) }
        outdated = with_holders(lent)
        objects = collections_in(outdated.keys + more) { |part| @by_object.key?(part) && !outdated.key?(part) }.drop(1)
        send_anew(objects, outdated) unless objects.empty?
      end

      # The loans' objects, and each lent one that holds any of them at some depth, as the keys of a hash.
      def with_holders(loans)
        found = {}.compare_by_identity
        return found if loans.empty?

        holders = {}.compare_by_identity
        @by_object.each_key { |holder| inner(holder).each { |part| (holders[part] ||= []) << holder } }
        (pending = loans.map(&:object)).each do |object|
          pending.concat(holders.fetch(object, [])) unless found.key?(object)
          found[object] = true
        end
        found
      end

      def send_anew(objects, outdated)
        changes = objects.map { |object| [@by_object[object]&.reference, object] }
        copies, numbered = Link.ask('mutated', referring(changes, outdated))
        numbers = {}.compare_by_identity
        numbered.each { |number, copy| numbers[copy] = number }
        objects.zip(copies) { |object, copy| renumber(object, numbers.fetch(copy)) }
        share_among_calls
      end

      def renumber(object, number)
        loan = @by_object[object] or return lend(@calls.first, number, object)

        forget(loan)
        loan.renew(number)
        @by_number[number] = @by_object[object] = loan
      end

      # A change may have put one call's loan into another's.
      def share_among_calls
        @calls.each do |call|
          call.own = call.equal?(@calls.first) ? @by_object.values : []
          call.loans |= @by_object.values
        end
      end

      def inner(collection)
        elements = collection.is_a?(Hash) ? collection.values : collection
        elements.grep(Array).concat(elements.grep(Hash))
      end

      # The value's arrays and hashes, each once, beginning with itself. The block names those to pass over.
      def collections_in(value)
        return [] unless value.is_a?(Array) || value.is_a?(Hash)
        return [] if block_given? && yield(value)

        seen = {}.compare_by_identity
        seen[value] = true
        (found = [value]).each do |collection|
          inner(collection).each do |part|
            found << part unless seen[part] || (block_given? && yield(part))
            seen[part] = true
          end
        end
      end
    end
  end
end
