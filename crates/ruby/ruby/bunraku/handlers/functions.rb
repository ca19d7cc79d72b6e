# frozen_string_literal: true

require 'bunraku/blocks'
require 'bunraku/lent'

# Where the files of functions run. As in Puppet, `class String` in one of them makes a class of its own in here, and
# does not open Ruby's.
module Bunraku::FunctionFiles # rubocop:disable Style/ClassAndModuleChildren -- Bunraku's own constants stay out of sight
  def self.scope
    binding
  end
end

module Bunraku
  module Handlers
    # Loads and runs the functions of modules. Bunraku names one by its name and its file.
    module Functions
      @classes = {}
      @instances = {}

      Process.at_end_of_work do |unloads_functions|
        unload if unloads_functions
        @instances.clear
        Puppet::Functions.cache = nil
        Puppet::Parser::Scope.forget_all
      end

      class << self
        def describe(name, file)
          function = load_class(name, file)
          {
            'dispatches' => function.dispatches.map(&:to_h),
            'aliases' => function.aliases.to_a,
            'own_call' => function.own_call?
          }
        end

        # Without a `dispatch`, the function's own `call` method chooses one.
        def call(function, dispatch, arguments, scope, lambda)
          Lent.during(passes_on: true) do
            values = arguments.map { |loan| Lent.take(*loan) }
            block = Blocks.from_lambda(*lambda) if lambda
            scope = Puppet::Parser::Scope[scope]
            callee = instance(*function)
            dispatch ? callee.run_dispatch(dispatch, scope, values, &block) : callee.call(scope, *values, &block)
          end
        end

        def instance(name, file)
          @instances[file] ||= load_class(name, file).new
        end

        def call_legacy(name, file, arguments, scope)
          functions = Puppet::Parser::Functions
          raise ArgumentError, "#{file} does not define the function '#{name}'" unless functions.load(name, file)

          values = arguments.map { |argument| functions.from_language(argument) }
          Lent.during do
            # Its arrays and hashes are copies, but their strings are still the caller's.
            Lent.take(arguments)
            result = functions.run(Puppet::Parser::Scope[scope], name, values)
            result if functions.rvalue?(name)
          end
        end

        # Ruby 3.2 dropped this name, and some sites put it back.
        def file_exists_method?
          File.respond_to?(:exists?) && File.method(:exists?).source_location.nil? &&
            %i[exist? exists?].include?(File.method(:exists?).original_name)
        end

        def call_block(id, arguments)
          Blocks.call(id, arguments)
        end

        private

        # As in Puppet, which loads an environment anew for each compile unless it has a timeout.
        def unload
          Loader.repeats = true
          @classes.clear
          Puppet::Parser::Functions.unload
        end

        def load_class(name, file)
          @classes[file] ||= Loader.loading_plugin { define_class(name, file) }
        end

        def define_class(name, file)
          Puppet::Functions.last_created = nil
          Loader.watch&.loading(file)
          FunctionFiles.scope.eval(File.read(file, encoding: 'UTF-8'), file.to_s, 1)
          PatchWatch.note_hiding(FunctionFiles, file) if defined?(PatchWatch)
          function = Puppet::Functions.last_created
          return function if function&.name&.casecmp?(name)

          found = function ? "'#{function.name}'" : 'no function'
          raise ArgumentError, "#{file} defines #{found}, and not '#{name}'"
        end
      end
    end
  end
end
