# frozen_string_literal: true

require 'bunraku/handlers/process'
require 'bunraku/handlers/functions'

module Bunraku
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
          converted = arguments.map { |value| functions.from_language(Function.defined(value)) }
          scope.public_send(:"function_#{name}", converted)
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
          origin = @origins.fetch(name) { @origins[name] = Server.ask('function', name) }
          kind, file = origin&.values_at('kind', 'file')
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
  end
end
