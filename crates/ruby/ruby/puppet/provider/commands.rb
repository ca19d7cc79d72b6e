# frozen_string_literal: true

module Puppet
  class Provider
    # How a provider names the programs that it runs. Each becomes a method.
    module Commands
      # The words that may stand in the block of `has_command`.
      class Definition
        attr_reader :variables, :optional

        def is_optional
          @optional = true
        end

        def environment(variables)
          @variables = @variables.to_h.merge(variables)
        end
      end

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
        definition = Definition.new
        definition.instance_eval(&block) if block
        declared_commands[name.to_sym] = path
        confine(exists: path, for_binary: true) unless definition.optional
        define_singleton_method(name) do |*arguments|
          program = Util.which(path)
          raise MissingCommand, "the program #{path} is not installed" unless program

          options = { failonfail: true, combine: true, custom_environment: definition.variables }
          Util::Execution.execute([program, *arguments], options)
        end
        define_method(name) { |*arguments| self.class.send(name, *arguments) } unless method_defined?(name, false)
      end

      # The full path, or nothing if the program is missing.
      def command(name)
        owner = ancestors.grep(Commands).find { |each| each.declared_commands.key?(name.to_sym) }
        raise DevError, "the provider #{self.name} has no command '#{name}'" unless owner

        Util.which(owner.declared_commands[name.to_sym])
      end

      protected

      def declared_commands
        @declared_commands ||= {}
      end
    end
  end
end
