# frozen_string_literal: true

require 'bunraku/blocks'
require 'bunraku/lent'

module Puppet
  module Parser
    # A scope of the compile. It holds only its number; Bunraku has the variables.
    class Scope
      include Util::Logging
      include Util::Errors

      # The class, defined type or node whose code a scope runs.
      Source = Struct.new(:name, :type, :module_name, :file, :line, :arguments)

      TRIED_TYPES = %w[Class Exec File Package Service User Some::Type].freeze

      @known = {}

      class << self
        # A legacy function may keep state in its scope's instance variables.
        def [](id)
          @known[id] ||= new(id)
        end

        def top
          self[0]
        end

        def forget_all
          @known.clear
        end
      end

      def initialize(id)
        @id = id
      end

      def lookupvar(name, _options = nil)
        raise ParseError, "the name of a variable must be a String, not #{name.class}" unless name.is_a?(String)

        Bunraku::Lent.take(*ask('variable', name))
      end
      alias [] lookupvar

      def setvar(name, value, _options = nil)
        ask('assign', name, Bunraku::Lent.shared(value))
        value
      end
      alias []= setvar

      def exist?(name)
        ask('exists', name.to_s)
      end
      alias include? exist?

      def bound?(name)
        to_hash(false).key?(name)
      end

      def facts
        lookupvar('facts')
      end

      def resource
        Resource.new(*ask('resource'))
      end

      def find_global_scope
        Scope[ask('global')]
      end

      def with_global_scope
        yield(find_global_scope)
      end

      def is_topscope?
        @id.zero?
      end

      def tags
        resource.tags
      end

      def compiler
        Compiler.new
      end

      def catalog
        compiler.catalog
      end

      def environment
        compiler.environment
      end

      def host
        compiler.node.name
      end

      def findresource(...)
        catalog.resource(...)
      end

      def to_s
        "Scope(#{resource.ref})"
      end
      alias inspect to_s

      def to_hash(recursive = true, with_undef = false)
        variables = Bunraku::Lent.take(*ask('variables', recursive ? true : false))
        with_undef ? variables : variables.compact
      end

      def source
        name, type, *rest = ask('source')
        Source.new(name, type.to_sym, *rest)
      end

      def parent
        id = ask('parent')
        Scope[id] if id
      end

      def class_scope(name)
        id = ask('class', name.respond_to?(:name) ? name.name : name)
        Scope[id] if id
      end

      def lookupdefaults(type)
        return {} if @is_on_trial

        ask('defaults', type.to_s).to_h { |name, value| [name.to_sym, Resource::Param.new(name.to_sym, value)] }
      end

      def call_function(name, arguments, &block)
        return Functions.run(self, name.to_s, [*arguments]) if Functions.helper?(name.to_s)

        Bunraku::Lent.report
        arguments = Bunraku::Lent.referring([*arguments])
        Bunraku::Lent.take(*Bunraku::Blocks.offer(block) { |offer| ask('call', name.to_s, arguments, offer) })
      end

      # `function_name([arguments])` is the old way to call any function.
      def method_missing(method, *arguments, &block)
        name = method[/\A(?:real_)?function_(.+)/, 1]
        return super unless name

        values = arguments.first
        return Functions.run(self, name, values) if Functions.load(name) && values.is_a?(Array)

        call_function(name, values, &block)
      end

      def respond_to_missing?(method, _private = false)
        method.start_with?('function_')
      end

      private

      # Puppet calls a scope's `lookupdefaults` for each new resource, and the function `noop` redefines it for that.
      # Bunraku applies defaults by itself, so it is told what the new method adds.
      def singleton_method_added(name)
        super
        return unless name == :lookupdefaults

        added = TRIED_TYPES.map { |type| added_defaults(type) }.uniq
        raise Error, 'a lookupdefaults that treats types differently is not supported' if added.size > 1

        ask('set_defaults', added.first)
      end

      # `@defaults` is where Puppet keeps a scope's own.
      def added_defaults(type)
        @defaults = Hash.new { |all, name| all[name] = {} }
        @is_on_trial = true
        lookupdefaults(type).to_h { |name, parameter| [name.to_s, parameter.value] }
      ensure
        @is_on_trial = false
      end

      def ask(question, *arguments)
        Bunraku::Link.ask("scope.#{question}", @id, *arguments)
      end

      def log_source
        to_s
      end
    end
  end
end
