# frozen_string_literal: true

require 'bunraku/blocks'

module Bunraku
  module Handlers
    # Loads and runs the functions of modules. Bunraku names one by its name and its file.
    module Functions
      @classes = {}
      @instances = {}
      @legacy_files = {}

      Process.at_end_of_work do
        @instances.clear
        @cache = nil
        Puppet::Parser::Scope.forget_all
      end

      class << self
        def describe(name, file)
          function = load_class(name, file)
          { 'dispatches' => function.dispatches.map(&:to_h), 'aliases' => function.aliases.to_a }
        end

        def call(name, file, dispatch, arguments, scope, lambda)
          watching(arguments) { run(name, file, dispatch, arguments, scope, lambda) }
        end

        def run(name, file, dispatch, arguments, scope, lambda)
          function = @instances[file] ||= load_class(name, file).new
          dispatch = function.class.dispatches.fetch(dispatch)
          dispatch.injected.reverse_each do |what, place|
            arguments = arguments.dup.insert(place, what == :scope ? Puppet::Parser::Scope[scope] : @cache ||= Puppet::Functions::Cache.new)
          end
          function.send(dispatch.method_name, *arguments, &(Blocks.from_lambda(*lambda) if lambda))
        end

        def call_legacy(name, file, arguments, scope)
          functions = Puppet::Parser::Functions
          @legacy_files[file] ||= load(file)
          raise ArgumentError, "#{file} does not define the function '#{name}'" unless functions.declared.key?(name)

          result = functions.run(Puppet::Parser::Scope[scope], name, arguments.map { |argument| functions.from_language(argument) })
          [(result if functions.rvalue?(name))]
        end

        def call_block(id, arguments) = Blocks.call(id, arguments)

        private

        # Gives the result, then the arguments if the function changed them in place.
        def watching(arguments)
          return [yield] if arguments.none? { |argument| argument.is_a?(Enumerable) }

          before = Wire.dump(arguments)
          result = yield
          Wire.dump(arguments) == before ? [result] : [result, arguments]
        end

        def load_class(name, file)
          @classes[file] ||= begin
            Puppet::Functions.last_created = nil
            load(file)
            function = Puppet::Functions.last_created
            raise ArgumentError, "#{file} defines #{function ? "'#{function.name}'" : 'no function'}, and not '#{name}'" unless function&.name&.casecmp?(name)

            function
          end
        end
      end
    end
  end
end
