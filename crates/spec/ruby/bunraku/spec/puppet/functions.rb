# frozen_string_literal: true

require 'bunraku/handlers/process'
require 'bunraku/handlers/functions'

module Bunraku
  # Functions as specs call them, and stub them.
  module Spec
    # A function that a spec calls. One in Ruby runs here and now, with the spec's own objects and its stubs, and what
    # it raises reaches the spec as it is. Bunraku only chooses the signature.
    class Function
      # Stands for a function in Bunraku, as an instance of a Ruby function does for itself.
      Remote = Struct.new(:name) do
        def call(scope, *arguments, &block)
          Function.call_remote(scope, name, arguments, &block)
        end
      end

      # The same for one of the legacy interface.
      Legacy = Struct.new(:name) do
        def call(scope, *arguments)
          functions = Puppet::Parser::Functions
          scope.public_send(:"function_#{name}", arguments.map do |value|
                                                   functions.from_language(Function.defined(value))
                                                 end)
        end
      end

      @origins = {}

      class << self
        def find(name, scope)
          callee = callee(name)
          new(name, callee, scope) if callee
        end

        # Nil if there is no such function.
        def callee(name)
          kind, file = @origins.fetch(name) { @origins[name] = Server.ask('function', name) }
          return Handlers::Functions.instance(name, file) if kind == 'modern'
          return Legacy.new(name) if kind != 'language' && Stubs.functions.include?(name)
          return Legacy.new(name) if kind == 'legacy' && Puppet::Parser::Functions.load(name, file)

          Remote.new(name) if kind
        end

        def call_remote(scope, name, arguments, &block)
          return fqdn_rand(scope, *arguments) if name == 'fqdn_rand' && Stubs.in_use?

          scope.call_in_bunraku(name, arguments, &block)
        rescue Puppet::ParseError => e
          raise unless name == 'create_resources' && e.message.start_with?('Unknown resource type')

          raise ArgumentError, "could not create resource of unknown type #{arguments.first.downcase}"
        ensure
          Logs.deliver_all(Server.ask('log'))
        end

        # With nil for each `:undef`.
        def defined(value)
          case value
          when :undef then nil
          when Array then value.map { |element| defined(element) }
          when Hash then value.to_h { |key, inner| [defined(key), defined(inner)] }
          when String then value.frozen? ? value.dup : value
          else value
          end
        end

        # For a new compile.
        def forget
          @origins.clear
          Handlers::Process.end_work(false)
        end

        def forget_stubs
          Stubs.functions.each { |name| Puppet::Parser::Functions.forget(name) }.clear
        end

        private

        # Specs choose the node for it by stubbing the scope, which the native function would not see.
        def fqdn_rand(scope, limit, seed = nil, downcase = false)
          fqdn = scope['facts'].dig('networking', 'fqdn')
          text = [downcase ? fqdn.downcase : fqdn, limit.to_i, seed].join(':')
          Puppet::Util.deterministic_rand_int(Digest::MD5.hexdigest(text).hex, limit.to_i)
        end
      end

      attr_reader :func_name, :func

      def initialize(name, callee, scope)
        @func_name = name
        @func = callee
        @scope = scope
      end

      # The arguments are frozen, as many values of a manifest are.
      def execute(*arguments, &block)
        func.call(@scope, *arguments.each { |argument| freeze_deeply(argument) }, &block)
      end

      def call(_scope, *arguments)
        RSpec.deprecate('subject.call', replacement: 'run.with_params, or execute')
        execute(*arguments)
      end

      private

      def freeze_deeply(value)
        value.each { |part| freeze_deeply(part) } if value.is_a?(Array) || value.is_a?(Hash)
        value.freeze if value.is_a?(Array) || value.is_a?(Hash) || value.is_a?(String)
      end
    end

    # The legacy interface, with Puppet's words, and with functions that an example defines for itself.
    module LegacyFunctions
      def newfunction(name, *)
        unless @is_loading || Server.serving?
          Stubs.functions << name.to_s unless Stubs.functions.include?(name.to_s)
          @sought[name.to_s] = true
        end
        super
      end

      def load(*)
        outer = @is_loading
        @is_loading = true
        super
      ensure
        @is_loading = outer
      end

      def function(name, *)
        load(name.to_s)
        super
      end

      def forget(name)
        @declared.delete(name)
        @sought.delete(name)
      end

      def reset
        Function.forget_stubs
      end

      def run(scope, name, arguments)
        check_count(name, arguments.size)
        return super if Server.serving?

        result = Function.defined(super)
        result if rvalue?(name)
      end

      private

      def check_count(name, count)
        arity = arity(name)
        return if arity.negative? ? count >= -arity - 1 : count == arity

        wanted = arity.negative? ? "minimum #{-arity - 1}" : arity
        raise ArgumentError, "#{name}(): Wrong number of arguments given (#{count} for #{wanted})"
      end
    end
    Puppet::Parser::Functions.singleton_class.prepend(LegacyFunctions)

    # A compile checks a function's result, and here no compile has made the call.
    module CheckedDispatch
      def run_dispatch(index, *)
        result = super
        dispatch = self.class.dispatches[index].to_h
        return result if Server.serving? || !(dispatch['returns'] || dispatch['mismatch'])

        Server.ask('outcome', self.class.name, index, result)
        result
      end
    end
    Puppet::Functions::Function.prepend(CheckedDispatch)

    # A spec may pass Ruby's class `String` for the type of that name.
    module ClassesAsTypes
      CLASSES = [String, Integer, Float, Numeric, Array, Hash, Regexp].freeze

      CLASSES.each do |own|
        own.define_singleton_method(:to_bunraku) { ClassesAsTypes.type_for(own).to_bunraku }
      end

      def self.type_for(value)
        CLASSES.include?(value) ? Link.ask('type.builtin', value.name) : value
      end

      def instance?(type, value)
        super(ClassesAsTypes.type_for(type), value)
      end
    end
    Puppet::Pops::Types::TypeCalculator.singleton_class.prepend(ClassesAsTypes)

    # The loaders of Puppet, as far as plugins ask them for functions.
    module FunctionLoader
      def self.load(kind, name)
        Lacks.refuse("a loader of #{kind.inspect}") unless kind == :function
        return Function.callee(name.to_s) unless Server.serving?

        Function::Remote.new(name.to_s) if Link.ask('function.exists', name.to_s)
      end
    end
  end
end

module Puppet
  module Parser
    # Specs stub these methods, so each must be called where Puppet calls it.
    class Scope
      alias call_in_bunraku call_function
      alias fresh_source source
      %i[[] call_function source].each { |name| remove_method(name) }

      def [](name, options = {})
        lookupvar(name, options)
      end

      def source
        @source ||= fresh_source
      end

      def call_function(name, arguments, &block)
        callee = Bunraku::Spec::Function.callee(name.to_s) unless Bunraku::Spec::Server.serving?
        callee ? callee.call(self, *arguments, &block) : call_in_bunraku(name, arguments, &block)
      end
    end

    # The compile of a function's example is still open.
    class Compiler
      remove_method :loaders

      def loaders
        loader = Bunraku::Spec::FunctionLoader
        Struct.new(:private_environment_loader, :public_environment_loader).new(loader, loader)
      end

      # Matchers take it as they take a finished one.
      class Catalog
        include Puppet::Resource::Catalog

        def resource_keys
          resources.map { |resource| [resource.type, resource.title] }
        end
      end
    end
  end

  module Pops
    module Types
      # In Puppet's words.
      module TypeMismatchDescriber
        singleton_class.remove_method(:describe_mismatch)

        def self.describe_mismatch(subject, wanted, actual, *)
          Bunraku::Link.ask('type.phrases', wanted, actual, subject.to_s).join("\n  ")
        end
      end

      # The same.
      module TypeAsserter
        singleton_class.remove_method(:assert_instance_of)

        def self.assert_instance_of(subject, type, value, nil_ok = false)
          return value if (nil_ok && value.nil?) || type.instance?(value)

          subject = yield(subject) if block_given?
          actual = TypeCalculator.infer_set(value)
          raise TypeAssertionError, TypeMismatchDescriber.describe_mismatch("#{subject} has wrong type,", type, actual)
        end
      end
    end
  end
end
