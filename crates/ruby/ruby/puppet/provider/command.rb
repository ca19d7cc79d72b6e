# frozen_string_literal: true

module Puppet
  class Provider
    # A program with its own options, for providers that `commands` does not suit.
    class Command
      attr_reader :name, :executable

      def initialize(name, executable, resolver, executor, options = {})
        @name = name
        @executable = executable
        @resolver = resolver
        @executor = executor
        @options = options
      end

      def execute(*arguments)
        program = @resolver.which(executable)
        raise MissingCommand, "the program #{executable} is not installed" unless program

        @executor.execute([program, *arguments], @options)
      end
    end
  end
end
