# frozen_string_literal: true

module Puppet
  module Util
    # Modes as `chmod` takes them: octal, or such as `u=rw,go-w`.
    module SymbolicFileMode
      extend self # -- plugins call these on what includes the module, too

      OCTAL = /\A0?[0-7]{1,4}\z/.freeze
      CLAUSE = /[ugoa]*(?:[-=+][-=+rstwxXugo]*)/.freeze
      CLASSES = { 'u' => 0o4700, 'g' => 0o2070, 'o' => 0o1007, 'a' => 0o7777 }.freeze
      BITS = { 'r' => 0o444, 'w' => 0o222, 'x' => 0o111, 's' => 0o6000, 't' => 0o1000 }.freeze
      SHIFTS = { 'u' => 6, 'g' => 3, 'o' => 0 }.freeze

      def valid_symbolic_mode?(mode)
        normalize_symbolic_mode(mode).to_s.match?(/#{OCTAL}|\A#{CLAUSE}(,#{CLAUSE})*\z/o)
      end

      def display_mode(mode)
        mode.match?(OCTAL) ? mode.rjust(4, '0') : mode
      end

      def normalize_symbolic_mode(mode)
        return mode.to_s(8) if mode.is_a?(Integer)

        mode&.match?(OCTAL) ? mode.to_i(8).to_s(8) : mode
      end

      def symbolic_mode_to_int(mode, current = 0, is_a_directory = false)
        raise Error, "#{mode.inspect} is not a mode" unless valid_symbolic_mode?(mode)
        return normalize_symbolic_mode(mode).to_i(8) if normalize_symbolic_mode(mode).match?(OCTAL)

        mode.split(',').reduce(current) do |result, clause|
          scope = clause[/\A[ugoa]*/].then { |who| who.empty? ? 'a' : who }.chars.map(&CLASSES).reduce(:|)
          clause.scan(/([-=+])([^-=+]*)/).reduce(result) do |so_far, (operator, letters)|
            apply_mode_change(so_far, operator, scope, mode_bits(letters, so_far, is_a_directory))
          end
        end
      end

      private

      def mode_bits(letters, current, is_a_directory)
        letters.chars.reduce(0) do |bits, letter|
          next bits | (is_a_directory || current.anybits?(0o111) ? 0o111 : 0) if letter == 'X'

          bits | BITS.fetch(letter) { ((current >> SHIFTS[letter]) & 7) * 0o111 }
        end
      end

      def apply_mode_change(mode, operator, scope, bits)
        return mode & ~(bits & scope) if operator == '-'

        (operator == '=' ? mode & ~(scope & 0o777) : mode) | (bits & scope)
      end
    end
  end
end
