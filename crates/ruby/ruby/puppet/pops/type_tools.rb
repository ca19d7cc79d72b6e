# frozen_string_literal: true

# The helpers around data types that plugins use. Each passes its question to Bunraku.

module Puppet
  module Pops
    module Types
      class TypeAssertionError < Puppet::Error; end

      # These tools have no state, and plugins reach them as a class, an instance or a `singleton`.
      module Stateless
        def self.extended(tool)
          tool.extend(tool)
        end

        def singleton
          self
        end

        def new
          self
        end
      end

      # Reads a type from its text.
      module TypeParser
        extend Stateless

        def parse(text, _loader = nil)
          @known ||= {}
          @known[text] ||= Bunraku::Link.ask('type.parse', text)
        end
      end

      # Infers and compares types.
      module TypeCalculator
        extend Stateless

        def instance?(type, value)
          type.instance?(value)
        end

        def assignable?(type, other)
          type.assignable?(other)
        end

        def infer(value)
          Bunraku::Link.ask('type.of', value, false)
        end

        def infer_set(value)
          Bunraku::Link.ask('type.of', value, true)
        end

        def generalize(type)
          type.generalize
        end

        def is_ptype?(value)
          value.is_a?(PAnyType)
        end

        def is_pnil?(type)
          type.nil? || type.is_a?(PUndefType)
        end
      end

      # Writes a type as the language spells it.
      module TypeFormatter
        extend Stateless

        def string(type)
          type.to_s
        end
      end

      # Writes a value as `String.new` does.
      module StringConverter
        extend Stateless

        def convert(value, formats = :default)
          TypeFactory.string.create(value, *([formats] unless formats == :default))
        end

        def puppet_quote(text)
          convert(text, '%p')
        end
      end

      # Says how a type differs from the one that was wanted.
      module TypeMismatchDescriber
        extend Stateless

        def self.describe_mismatch(subject, wanted, actual, *)
          wanted.assignable?(actual) ? '' : "#{subject} must be #{wanted}, not #{actual}"
        end
      end

      # Checks a value, and gives it back.
      module TypeAsserter
        def self.assert_instance_of(subject, type, value, nil_ok = false)
          mismatch = Bunraku::Link.ask('type.mismatch', type, value, subject.to_s) unless nil_ok && value.nil?
          raise TypeAssertionError, mismatch if mismatch

          value
        end

        def self.assert_assignable(subject, wanted, type)
          mismatch = TypeMismatchDescriber.describe_mismatch(subject, wanted, type)
          raise TypeAssertionError, mismatch unless mismatch.empty?

          type
        end
      end

      # The core types by name.
      module TypeFactory
        %w[
          any array binary boolean collection data default deferred error float integer iterable iterator numeric regexp
          rich_data rich_data_key scalar scalar_data sensitive string undef uri
        ].each do |name|
          define_singleton_method(name) { Bunraku::Link.ask('type.builtin', name.delete('_')) }
        end

        {
          array_of: 'Array', optional: 'Optional', variant: 'Variant', enum: 'Enum', hash_kv: 'Hash',
          not_undef: 'NotUndef', type_type: 'Type', range: 'Integer', float_range: 'Float'
        }.each do |method, name|
          define_singleton_method(method) do |*parameters|
            type = Bunraku::Link.ask('type.builtin', name)
            parameters.empty? ? type : Bunraku::Link.ask('type.parameterize', type, *parameters)
          end
        end

        {
          all_callables: 'Callable', array_of_any: 'Array[Any]', array_of_data: 'Array[Data]',
          hash_of_any: 'Hash[Any, Any]', hash_of_data: 'Hash[String, Data]'
        }.each { |method, text| define_singleton_method(method) { TypeParser.parse(text) } }

        def self.hash_of(value, key = scalar)
          hash_kv(key, value)
        end
      end

      # Anything that the language can iterate over, as a Ruby enumerable.
      module Iterable
        # `break()` in a lambda ends the iteration, and not the function.
        module Stoppable
          def each
            super
          rescue StopIteration
            self
          end
        end

        def self.on(value)
          enumerator = elements(value)&.extend(Stoppable)
          enumerator&.define_singleton_method(:hash_style?) { value.is_a?(Hash) }
          enumerator
        end

        def self.elements(value)
          case value
          when Array, Hash then value.each
          when String then value.each_char
          when Integer then value.times if value >= 0
          when PAnyType then Parser::Scope.top.call_function('map', [value]) { |element| element }.each
          end
        end

        def self.asserted_iterable(_caller, value, *)
          on(value) or raise ArgumentError, "cannot iterate over #{value.class}"
        end
      end
    end
  end
end
