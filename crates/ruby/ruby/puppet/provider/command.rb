# frozen_string_literal: true

module Puppet
  class Provider
    # A program with its options. Without an executor of its own, it loads the usual one when it first runs.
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

        (@executor || Util::Execution).execute([program, *arguments], @options)
      end
    end
  end
end
