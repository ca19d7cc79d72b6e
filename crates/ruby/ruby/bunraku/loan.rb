# frozen_string_literal: true

module Bunraku
  # Arrays and hashes that a plugin was given, and what they held then. Sites pass thousands of them in each compile, so
  # this keeps a few flat lists, and no record for each.
  class Loan
    def initialize(collections)
      @hashes = collections.grep(Hash)
      @arrays = collections.grep(Array)
      remember
    end

    def remember
      @contents = contents
      @strings = @contents.last.grep(String)
      @texts = @strings.map(&:dup)
      @wrappers = @contents.last.grep(Wire::Wrapper).map! { |wrapper| [wrapper, state_of(wrapper)] }
    end

    def changed?
      check_wrappers
      @texts != @strings || !@contents.eql?(contents)
    end

    # The old and the new text of each.
    def changed_strings
      @texts.zip(@strings).reject { |old, now| old.b == now.b }
    end

    private

    def contents
      return [@arrays.first.dup] if @hashes.empty? && @arrays.size == 1

      elements = @hashes.flat_map(&:values).concat(@arrays.flatten(1))
      [@hashes.map(&:size), @arrays.map(&:size), @hashes.flat_map(&:keys), elements]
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
