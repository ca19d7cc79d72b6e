# frozen_string_literal: true

module Bunraku
  # Functions as specs call them, and stub them.
  module Spec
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
