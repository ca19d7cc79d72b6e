# frozen_string_literal: true

module Bunraku
  # Reads and writes messages, in a subset of Marshal: plain data, and a Rich for every other value.
  module Wire
    NESTING_LIMIT = 900
    PLAIN_ENCODINGS = [Encoding::UTF_8, Encoding::US_ASCII, Encoding::BINARY].freeze

    # A message from Bunraku. `fault` is what went wrong in building one of its rich values; it is raised later, when it
    # is known who waits for the message.
    Message = Struct.new(:kind, :fields, :fault)

    # Marks a Sensitive, and an instance of an Object type: what they hold crosses with them, and has no identity.
    Wrapper = Module.new

    # An array that starts with the kind of value. An object of ours gives one from `to_bunraku`.
    class Rich
      def self._load(bytes)
        require 'bunraku/rich_values'
        RichValues.build(*Marshal.load(bytes))
      rescue StandardError, ScriptError => e
        Wire.being_read.fault = e
      end

      def initialize(description)
        @description = description
      end

      def marshal_dump
        @description
      end
    end

    # Every value of every message is looked up here, which is quicker than asking each class in turn.
    KINDS = { String => :string, Array => :array, Hash => :hash }.compare_by_identity
    [Symbol, NilClass, TrueClass, FalseClass, Integer, Float, Rich].each { |kind| KINDS[kind] = :atom }
    KINDS.freeze

    @objects = []

    class << self
      # The objects that Bunraku knows only by their number.
      attr_reader :objects

      # The message that Marshal is in the middle of, since it gives `Rich._load` no context.
      attr_reader :being_read

      # Building a rich value may ask Bunraku, so one message may be read inside another.
      def load(bytes)
        outer = @being_read
        message = @being_read = Message.new
        message.kind, *message.fields = Marshal.load(bytes)
        message
      ensure
        @being_read = outer
      end

      def dump(value)
        (dump_plain(value) if plain?(value)) || Marshal.dump(convert(value, {}.compare_by_identity))
      end

      # Whether Marshal writes the value in a form that Bunraku reads, if it writes it at all.
      def plain?(value, depth = 0)
        case KINDS[value.class]
        when :atom then true
        when :string then PLAIN_ENCODINGS.include?(value.encoding) && value.instance_variables.empty?
        when :array then plain_array?(value, depth + 1)
        when :hash then plain_hash?(value, depth + 1)
        else false
        end
      end

      # `done` holds each object's converted form, so that what was shared stays shared.
      def convert(value, done, depth = 0)
        if depth > NESTING_LIMIT
          raise ArgumentError, "a value holds itself, or nests deeper than the limit of #{NESTING_LIMIT}"
        end

        case value
        when nil, true, false, Symbol, Integer, Float, Rich then value
        when String then PLAIN_ENCODINGS.include?(value.encoding) ? value.b : value.encode(Encoding::UTF_8).b
        when Regexp then Regexp.new(value.source, value.options)
        else done[value] ||= convert_object(value) { |part| convert(part, done, depth + 1) }
        end
      end

      private

      # Nil if an object in it has methods of its own, which is too rare and too dear to ask beforehand.
      def dump_plain(value)
        Marshal.dump(value)
      rescue TypeError
        nil
      end

      def plain_array?(array, depth)
        depth <= NESTING_LIMIT && array.instance_variables.empty? && array.all? { |element| plain?(element, depth) }
      end

      def plain_hash?(hash, depth)
        return false unless depth <= NESTING_LIMIT && hash.instance_variables.empty?
        return false if hash.default_proc || !hash.default.nil?
        return false if hash.compare_by_identity? || Hash.ruby2_keywords_hash?(hash)

        hash.each { |key, value| return false unless plain?(key, depth) && plain?(value, depth) }
        true
      end

      def convert_object(value, &block)
        case value
        when Array then value.map(&block)
        when Hash then value.to_a.to_h { |pair| pair.map(&block) }
        else
          require 'bunraku/rich_values'
          Rich.new(RichValues.describe(value).map(&block))
        end
      end
    end
  end
end
