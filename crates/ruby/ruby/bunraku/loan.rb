# frozen_string_literal: true

module Bunraku
  # An array or hash that a plugin was given, and what it held when Bunraku last saw it. Those inside it are loans of
  # their own. It has no number if only its strings may belong to Puppet code.
  class Loan
    KIND = 'lent'.b.freeze

    attr_reader :number, :object

    def initialize(number, object)
      @object = object
      renew(number)
    end

    def renew(number)
      @number = number
      @keys = (@object.keys if @object.is_a?(Hash))
      @elements = @keys ? @object.values : @object.dup
      @strings = @elements.grep(String)
      @texts = @strings.map(&:dup)
      @wrappers = (states_of(@elements.grep(Wire::Wrapper)) if @strings.size < @elements.size)
    end

    def changed?
      check_wrappers if @wrappers
      return true unless @texts == @strings

      !(@keys ? @elements.eql?(@object.values) && @keys.eql?(@object.keys) : @elements.eql?(@object))
    end

    # The old and the new text of each.
    def changed_strings
      @texts.zip(@strings).reject { |old, now| old.b == now.b }
    end

    # What Bunraku reads as the very value that it lent.
    def reference
      Wire::Rich.new([KIND, @number])
    end

    private

    def states_of(wrappers)
      wrappers.map { |wrapper| [wrapper, state_of(wrapper)] } unless wrappers.empty?
    end

    def state_of(wrapper)
      content = wrapper.to_bunraku.last
      Wire.dump(content) if Wire.plain?(content)
    end

    def check_wrappers
      changed, = @wrappers.find { |wrapper, state| state_of(wrapper) != state }
      return unless changed

      raise ArgumentError, "what a #{changed.class.name.split('::').last} holds was changed in place, which is not " \
                           "supported: change a copy, which 'dup' makes"
    end
  end
end
