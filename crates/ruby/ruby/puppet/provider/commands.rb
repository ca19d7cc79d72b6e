# frozen_string_literal: true

module Puppet
  class Provider
    # Makes one command. Its methods are the words that may stand in the block of `has_command`. Modules' subclasses
    # use its instance variables by name.
    class CommandDefiner
      def self.define(name, path, confiner, &block)
        definer = new(name, path, confiner)
        definer.instance_eval(&block) if block
        definer.command
      end

      def initialize(name, path, confiner)
        @name = name
        @path = path
        @confiner = confiner
        @optional = false
        @custom_environment = {}
      end

      def is_optional
        @optional = true
      end

      def environment(variables)
        @custom_environment = @custom_environment.merge(variables)
      end

      def command
        @confiner.confine(exists: @path, for_binary: true) unless @optional
        options = { failonfail: true, combine: true, custom_environment: @custom_environment }
        Command.new(@name, @path, Util, nil, options)
      end
    end

    # How a provider names the programs that it runs. Each becomes a method.
    module Commands
      def commands(programs)
        programs.each { |name, path| has_command(name, path) }
      end

      def optional_commands(programs)
        programs.each { |name, path| has_command(name, path) { is_optional } }
      end

      def execute(*arguments)
        Util::Execution.execute(*arguments)
      end

      def execpipe(...)
        Util::Execution.execpipe(...)
      end

      def has_command(name, path, &block)
        command = CommandDefiner.define(name.to_sym, path, self, &block)
        declared_commands[name.to_sym] = command.executable
        create_class_and_instance_method(name) { |*arguments| command.execute(*arguments) }
      end

      # The full path, or nothing if the program is missing.
      def command(name)
        owner = ancestors.grep(Commands).find { |each| each.declared_commands[name.to_sym] }
        raise DevError, "the provider #{self.name} has no command '#{name}'" unless owner

        Util.which(owner.declared_commands[name.to_sym])
      end

      protected

      # Modules' providers use this instance variable by name.
      def declared_commands
        @commands ||= {} # rubocop:disable Naming/MemoizedInstanceVariableName
      end

      private

      # A method of that name stays, even a parent's. A child's own program then changes only what `command` gives.
      def create_class_and_instance_method(name, &block)
        define_singleton_method(name, &block) unless singleton_class.method_defined?(name)
        define_method(name) { |*arguments| self.class.send(name, *arguments) } unless method_defined?(name)
      end
    end
  end
end
