# frozen_string_literal: true

module Puppet
  # The modern function API. Bunraku chooses among the signatures; this side declares them and runs the method.
  module Functions
    class << self
      attr_accessor :last_created, :cache

      def create_function(name, base = Function, &block)
        function = Class.new(base)
        function.define_singleton_method(:name) { name.to_s }
        function.class_eval(&block)
        function.dispatch_to_namesake if function.dispatches.empty?
        self.last_created = function
      end
    end

    # One signature. Its methods are the words that may stand in a `dispatch` block.
    class Dispatch
      attr_reader :method_name, :injected

      def initialize(method_name, is_mismatch)
        @method_name = method_name
        @is_mismatch = is_mismatch
        @parameters = []
        @injected = []
      end

      def param(type, name)
        add("#{type} $#{plain(name)}")
      end

      def optional_param(type, name)
        add("#{type} $#{plain(name)} = undef")
      end

      def repeated_param(type, name)
        add("#{type} *$#{plain(name)}")
      end

      def block_param(*words)
        @block = words.find { |word| !word.is_a?(Symbol) } || 'Callable'
      end

      def optional_block_param(*words)
        @block = "Optional[#{block_param(*words)}]"
      end

      def return_type(type)
        @returns = type.to_s
      end

      def scope_param
        @injected << [:scope, @parameters.size]
      end

      def cache_param
        @injected << [:cache, @parameters.size]
      end

      def required_repeated_param(type, name)
        param(type, name)
        repeated_param(type, name)
      end

      alias required_param param
      alias optional_repeated_param repeated_param
      alias required_block_param block_param

      def to_h
        parameters = @block ? [*@parameters, "#{@block} $block"] : @parameters
        {
          'signature' => "(#{parameters.join(', ')})", 'returns' => @returns, 'mismatch' => @is_mismatch,
          'method' => (@method_name.to_s if @injected.empty?)
        }
      end

      private

      def add(parameter)
        @parameters << parameter
      end

      # A name that the language accepts. `$block` has a meaning of its own in a signature.
      def plain(name)
        name.to_s.gsub(/\W/, '_').sub(/\A(?=[^a-z_]|block\z)/, '_')
      end
    end

    # Gathers what `local_types` declares.
    class LocalTypes < Array
      def type(definition)
        push("type #{definition}")
      end
    end

    # For a function whose own `call` changes the arguments before a signature is chosen.
    module Dispatcher
      def self.dispatch(function, scope, arguments, &block)
        index = Bunraku::Blocks.offer(block) do |offer|
          Bunraku::Link.ask('function.choose', function.class.name, arguments, offer)
        end
        function.run_dispatch(index, scope, arguments, &block)
      end
    end

    # The parent of every function.
    class Function
      class << self
        def dispatches
          @dispatches ||= []
        end

        def aliases
          @aliases ||= LocalTypes.new
        end

        def local_types(&block)
          aliases.instance_eval(&block)
        end

        def dispatch(method_name, &block)
          add_dispatch(Dispatch.new(method_name, false), &block)
        end

        def argument_mismatch(method_name, &block)
          add_dispatch(Dispatch.new(method_name, true), &block)
        end

        def own_call?
          instance_method(:call).owner != Function
        end

        def dispatcher
          Dispatcher
        end

        # Without a `dispatch`, the method of the function's own name takes any values.
        def dispatch_to_namesake
          method_name = name.split('::').last.to_sym
          unless method_defined?(method_name)
            raise ArgumentError, "the function #{name} has neither a dispatch nor a method '#{method_name}'"
          end

          words = { req: :param, opt: :optional_param, rest: :repeated_param }
          parameters = instance_method(method_name).parameters
          dispatch(method_name) do
            parameters.each { |kind, parameter| send(words[kind], 'Any', parameter || :value) if words.key?(kind) }
            optional_block_param if parameters.assoc(:block)
          end
        end

        private

        def add_dispatch(signature, &block)
          signature.instance_eval(&block)
          dispatches << signature
        end
      end

      def closure_scope
        Parser::Scope.top
      end

      def call_function(name, *arguments, &block)
        closure_scope.call_function(name, arguments, &block)
      end

      def call(scope, *arguments, &block)
        Dispatcher.dispatch(self, scope, arguments, &block)
      end

      # Runs the method of the signature that Bunraku chose.
      def run_dispatch(index, scope, arguments, &block)
        dispatch = self.class.dispatches.fetch(index)
        dispatch.injected.reverse_each do |what, place|
          injected = what == :scope ? scope : (Functions.cache ||= Cache.new)
          arguments = arguments.dup.insert(place, injected)
        end
        send(dispatch.method_name, *arguments, &block)
      end
    end

    # A function that may ask for the caller's scope.
    class InternalFunction < Function
      def call_function_with_scope(scope, name, *arguments, &block)
        scope.call_function(name, arguments, &block)
      end
    end

    # What `cache_param` gives: hashes that last as long as the compile.
    class Cache
      def retrieve(owner)
        @tables ||= {}
        @tables[owner] ||= {}
      end
    end
  end
end
