# frozen_string_literal: true

module Bunraku
  # An array or hash that a plugin was given, and what it held when Bunraku last saw it. Those inside it are loans of
  # their own. It has no number if only its strings may belong to Puppet code.
  class Loan
    attr_reader :number, :object

    def initialize(number, object)
      @object = object
      renew(number)
    end

    def renew(number)
      @number = number
      @elements = elements.dup
      @strings = @elements.grep(String)
      @texts = @strings.map(&:dup)
      @wrappers = @elements.grep(Wire::Wrapper).map! { |wrapper| [wrapper, state_of(wrapper)] }
    end

    def elements
      @object.is_a?(Hash) ? @object.flatten : @object
    end

    def changed?
      check_wrappers unless @wrappers.empty?
      @texts != @strings || !@elements.eql?(elements)
    end

    # The old and the new text of each.
    def changed_strings
      @texts.zip(@strings).reject { |old, now| old.b == now.b }
    end

    # What Bunraku reads as the very value that it lent.
    def reference
      Wire::Rich.new(['lent', @number])
    end

    private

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
