# frozen_string_literal: true

module Puppet
  class Parameter
    # The values that an attribute allows: names, with their aliases, and patterns.
    class ValueCollection
      Value = Struct.new(:name, :aliases, :options, :block) do
        def regex?
          name.is_a?(Regexp)
        end

        def match?(given)
          return name.match?(given.to_s) if regex?

          word = given.to_s.to_sym
          name == word || aliases.include?(word)
        end
      end

      def initialize
        @values = {}
      end

      def newvalue(name, options = {}, &block)
        name = name.to_s.to_sym unless name.is_a?(Regexp)
        @in_order = nil
        @values[name] = Value.new(name, @values[name]&.aliases || [], options, block)
      end

      def aliasvalue(name, other)
        value = match?(other)
        raise DevError, "'#{other}' is not a value, so it can have no alias" unless value

        value.aliases << name.to_s.to_sym
      end

      # The value that `given` stands for. Names come before patterns.
      def match?(given)
        return if @values.empty?

        @in_order ||= @values.values.partition(&:regex?).reverse.flatten(1)
        @in_order.find { |value| value.match?(given) }
      end

      def value(name)
        @values[name]
      end

      def values
        @values.keys.grep_v(Regexp)
      end

      def regexes
        @values.keys.grep(Regexp).map(&:inspect)
      end

      def empty?
        @values.empty?
      end

      def munge(given)
        return given if @values.empty?

        value = match?(given)
        value.nil? || value.regex? ? given : value.name
      end

      def validate(given)
        return if @values.empty? || match?(given)

        raise ArgumentError, "#{given.inspect} is not allowed: use #{(values + regexes).join(', ')}"
      end
    end
  end
end
