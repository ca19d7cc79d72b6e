# frozen_string_literal: true

module Bunraku
  # The test with which a block begins, if the block does nothing at all for a resource that fails it, as in
  # `next unless resource.is_a?(Puppet::Type.type(:name))`. It is read from the block's instructions.
  class TypeGuard
    TESTS = %i[is_a? kind_of? instance_of?].freeze
    # These keep Ruby's cache of constants, or do nothing.
    IDLE = %i[nop opt_getinlinecache opt_setinlinecache].freeze
    READ_LOCAL = :getlocal_WC_0 # rubocop:disable Naming/VariableNumber -- Ruby's own name
    KNOWN = {}.compare_by_identity

    # `otherwise` is what the block gives for a resource that fails the test.
    attr_reader :otherwise

    # Nil for any other block.
    def self.of(block)
      code = block && RubyVM::InstructionSequence.of(block)
      code && KNOWN.fetch(code) { KNOWN[code] = new(code.to_a).read(block) }
    end

    def initialize(code)
      locals, @parameters, _rescues, @body = code.last(4)
      # Ruby counts the locals from the last, after three slots of its own.
      @first_parameter = locals.size + 2
      @position = 0
    end

    def read(block)
      return unless @parameters[:ambiguous_param0] && next_instruction == [READ_LOCAL, @first_parameter]

      @kind = read_kind(block.binding)
      @test = called(next_instruction)
      self if @kind.is_a?(Module) && TESTS.include?(@test) && leaves_at_once?
    rescue NameError
      nil
    end

    # Those that pass, and their places. They are kept for as long as the list stays the same.
    def passing(resources)
      return @passing if @searched == resources

      @searched = Array.new(resources)
      places = @searched.each_index.select { |place| @searched[place].public_send(@test, @kind) }
      @passing = [places.map { |place| @searched[place] }, places]
    end

    private

    # The body also holds line numbers, events and labels.
    def upcoming
      @position += 1 until @position >= @body.size || instruction?(@body[@position])
      @body.fetch(@position, [])
    end

    def instruction?(entry)
      entry.is_a?(Array) && !IDLE.include?(entry.first)
    end

    def next_instruction
      upcoming.tap { @position += 1 }
    end

    def called(instruction)
      operation, call = instruction
      call[:mid] if operation == :opt_send_without_block && call[:orig_argc] == 1
    end

    # A constant, or `Puppet::Type.type(:name)`.
    def read_kind(binding)
      path = read_constant
      return if path.empty?

      constant = binding.eval(path.join('::'))
      return constant unless upcoming.first == :putobject

      name = next_instruction.last
      constant.type(name) if constant.equal?(Puppet::Type) && name.is_a?(Symbol) && called(next_instruction) == :type
    end

    # Since Ruby 3.2 a whole path is one instruction.
    def read_constant
      return next_instruction.last if upcoming.first == :opt_getconstant_path

      path = []
      while upcoming == [:putobject, path.empty?]
        next_instruction
        operation, name = next_instruction
        return [] unless operation == :getconstant

        path << name
      end
      path
    end

    # Follows the instructions after a test that failed. Only those without any effect may come before the end.
    def leaves_at_once?
      stack = [false]
      @body.size.times do
        operation, operand = next_instruction
        @otherwise = stack.last
        return true if operation == :leave
        return false unless follow(operation, operand, stack)
      end
      false
    end

    def follow(operation, label, stack)
      case operation
      when :dup then stack.push(stack.last)
      when :putnil then stack.push(nil)
      when :pop, :branchif then stack.pop(1)
      when :branchunless then stack.pop(1) && (@position = @body.index(label))
      when :jump then @position = @body.index(label)
      end
    end
  end
end
