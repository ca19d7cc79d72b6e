# frozen_string_literal: true

module Bunraku
  # Turns values into what Bunraku can read: plain data, and a Rich for everything else.
  module Wire
    NESTING_LIMIT = 900
    INTEGERS = (-2**63...2**63)
    PLAIN_ENCODINGS = [Encoding::UTF_8, Encoding::US_ASCII, Encoding::BINARY].freeze

    # An array that starts with the kind of value. An object of ours gives one from `to_bunraku`.
    class Rich
      def self._load(bytes)
        Wire.rich_count += 1
        require 'bunraku/rich_values'
        RichValues.build(*Marshal.load(bytes))
      rescue StandardError, ScriptError => e
        Wire.fault = e
      end

      def initialize(description)
        @description = description
      end

      def marshal_dump = @description
    end

    @objects = []
    @rich_count = 0

    class << self
      # The objects that Bunraku knows only by their number.
      attr_reader :objects

      attr_writer :fault
      attr_accessor :rich_count

      # Whether the last message held plain data alone.
      attr_accessor :was_plain

      def load(bytes)
        before = @rich_count
        Marshal.load(bytes).tap { @was_plain = @rich_count == before }
      end

      # Raises what went wrong while the last message was read, now that its kind is known.
      def check
        fault = @fault
        @fault = nil
        raise fault if fault
      end

      def dump(value) = Marshal.dump(plain?(value) ? value : convert(value, {}.compare_by_identity, 0))

      def plain?(value, depth = 0)
        case value
        when String then value.instance_of?(String) && PLAIN_ENCODINGS.include?(value.encoding) && bare?(value)
        when nil, true, false, Symbol, Float then true
        when Integer then INTEGERS.cover?(value)
        when Array then plain_array?(value, depth)
        when Hash then plain_hash?(value, depth)
        else false
        end
      end

      private

      def bare?(value) = value.instance_variables.empty? && value.singleton_methods.empty?

      def plain_array?(array, depth)
        depth < NESTING_LIMIT && array.instance_of?(Array) && array.all? { |element| plain?(element, depth + 1) } && bare?(array)
      end

      def plain_hash?(hash, depth)
        return false unless depth < NESTING_LIMIT && hash.instance_of?(Hash) && bare?(hash)
        return false if hash.default_proc || !hash.default.nil? || hash.compare_by_identity? || Hash.ruby2_keywords_hash?(hash)

        hash.all? { |key, value| plain?(key, depth + 1) && plain?(value, depth + 1) }
      end

      def convert(value, done, depth)
        raise ArgumentError, "a value holds itself, or nests deeper than the limit of #{NESTING_LIMIT}" if depth > NESTING_LIMIT

        case value
        when nil, true, false, Symbol, Float then value
        when Integer then INTEGERS.cover?(value) ? value : raise(RangeError, "#{value} is past the limit of 64 bits")
        when String then PLAIN_ENCODINGS.include?(value.encoding) ? value.b : value.encode(Encoding::UTF_8).b
        when Regexp then Regexp.new(value.source, value.options)
        else done[value] ||= convert_object(value) { |part| convert(part, done, depth + 1) }
        end
      end

      def convert_object(value, &)
        case value
        when Array then value.map(&)
        when Hash then value.to_a.to_h { |pair| pair.map(&) }
        else
          require 'bunraku/rich_values'
          Rich.new(RichValues.describe(value).map(&))
        end
      end
    end
  end
end
