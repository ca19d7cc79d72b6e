# frozen_string_literal: true

%w[parameter contain compile counts run allow_value valid_type].each { |name| require_relative "matchers/#{name}" }

module RSpec
  # What the examples of each kind can call. The names are rspec-puppet's, since specs refer to them.
  module Puppet
    Coverage = Bunraku::Spec::Coverage

    def self.rspec_puppet_example?
      !Bunraku::Spec::Example.current.nil?
    end

    def self.current_example
      Bunraku::Spec::Example.current&.group
    end

    # Puppet code among the values of `params`.
    class RawString
      attr_reader :inspect

      def initialize(code)
        @inspect = code
      end
    end

    # A secret among the values of `params`, or one that a matcher expects. Then it may hide a pattern.
    class Sensitive < ::Puppet::Pops::Types::PSensitiveType::Sensitive
      def inspect
        "Sensitive(#{unwrap.inspect})"
      end
      alias to_s inspect

      def sensitive?
        true
      end

      def ==(other)
        return false unless other.respond_to?(:unwrap)

        unwrap.is_a?(Regexp) ? unwrap.match?(other.unwrap) : unwrap == other.unwrap
      end
    end

    # For every kind of example.
    module GenericMatchers
      # It takes the lambda that a subject is for a block.
      class RaiseError < RSpec::Matchers::BuiltIn::RaiseError
        def supports_value_expectations?
          true
        end

        def matches?(*)
          super.tap { Bunraku::Spec::Lacks.note(@actual_error) if @actual_error }
        end
      end

      def raise_error(error = RaiseError::UndefinedValue, message = nil, &block)
        RaiseError.new(error, message, &block)
      end
    end

    # For catalogs.
    module ManifestMatchers
      def compile
        Bunraku::Spec::Matchers::Compile.new
      end

      def have_class_count(count)
        Bunraku::Spec::Matchers::Count.new('class', count)
      end

      def have_resource_count(count)
        Bunraku::Spec::Matchers::Count.new(nil, count)
      end

      def have_unique_values_for_all(type, attribute)
        Bunraku::Spec::Matchers::UniqueValues.new(type, attribute)
      end

      def include_class(name)
        RSpec.deprecate('include_class()', replacement: 'contain_class()')
        Bunraku::Spec::Matchers::Contain.new('Class', name)
      end

      # `contain_TYPE`, `create_TYPE` and `have_TYPE_resource_count`.
      def method_missing(method, *arguments, &block)
        matchers = Bunraku::Spec::Matchers
        case method
        when /\A(?:contain|create)_(.+)/
          matchers::Contain.new(matchers.type_name(Regexp.last_match(1)), arguments.first)
        when /\Ahave_(.+?)(?:_resource)?_count\z/
          matchers::Count.new(Regexp.last_match(1), arguments.first)
        else super
        end
      end
      ruby2_keywords :method_missing

      def respond_to_missing?(method, include_private = false)
        method.match?(/\A(contain_|create_|have_.+_count\z)/) || super
      end
    end

    # For functions.
    module FunctionMatchers
      def run
        Bunraku::Spec::Matchers::Run.new
      end
    end

    # For type aliases.
    module TypeAliasMatchers
      def allow_value(*values)
        Bunraku::Spec::Matchers::AllowValue.new(values)
      end
      alias allow_values allow_value
    end

    # For resource types.
    module TypeMatchers
      def be_valid_type
        Bunraku::Spec::Matchers::ValidType.new
      end
    end

    # What all kinds share.
    module Support
      include GenericMatchers

      def subject
        -> { catalogue }
      end

      def environment
        Bunraku::Spec::Example::ENVIRONMENT
      end

      def class_name
        self.class.top_level_description.downcase
      end

      def ref(type, title)
        RawString.new("#{type}['#{title}']")
      end

      def sensitive(value)
        Sensitive.new(value)
      end

      def rspec_puppet_cleanup
        @catalogue = nil
      end

      # The facts that the node has.
      def facts_hash(_node = nil)
        bunraku_example.facts.values
      end

      # Unless `node` gives one.
      def bunraku_node_name
        ::Puppet[:certname]
      end

      private

      # A `before(:all)` hook has none of its own.
      def bunraku_example
        running = Bunraku::Spec::Example.current
        running&.group.equal?(self) ? running : Bunraku::Spec::Example.current = Bunraku::Spec::Example.new(self)
      end

      def bunraku_catalog(declaration, only_exported: false, module_name: class_name[/\A[^:]*/])
        example = bunraku_example
        Bunraku::Spec::Compiles.catalog(example, example.code_around(declaration), only_exported, module_name)
      end
    end

    # For the kinds whose subject is a catalog. Each has a method `bunraku_compile`.
    module CatalogExampleGroup
      include ManifestMatchers
      include Support

      def catalogue
        @catalogue ||= bunraku_compile
      end

      def exported_resources
        -> { bunraku_compile(only_exported: true) }
      end
    end

    # `spec/classes`.
    module ClassExampleGroup
      include CatalogExampleGroup

      private

      def bunraku_compile(**options)
        Coverage.instance.add_filter('class', class_name)
        bunraku_catalog(Bunraku::Spec::Manifest.declaration_of_class(class_name, bunraku_example.given(:params)),
                        **options)
      end
    end

    # `spec/defines`.
    module DefineExampleGroup
      include CatalogExampleGroup

      private

      def bunraku_compile(**options)
        Coverage.instance.add_filter(class_name, title)
        parameters = bunraku_example.given(:params) { {} }
        bunraku_catalog(Bunraku::Spec::Manifest.declaration(class_name, title, parameters), **options)
      end
    end

    # `spec/hosts`.
    module HostExampleGroup
      include CatalogExampleGroup

      def bunraku_node_name
        class_name
      end

      private

      def bunraku_compile(**options)
        bunraku_catalog(nil, module_name: nil, **options)
      end
    end

    # `spec/type_aliases`.
    module TypeAliasExampleGroup
      include TypeAliasMatchers
      include Support

      def subject
        ->(value) { catalogue(value) }
      end

      def catalogue(value)
        bunraku_catalog(Bunraku::Spec::Manifest.assertion(self.class.top_level_description, value))
      end
    end

    # `spec/functions`.
    module FunctionExampleGroup
      include FunctionMatchers
      include ManifestMatchers
      include Support

      def subject
        @subject ||= find_function
      end

      def find_function(name = self.class.top_level_description)
        Bunraku::Spec::Function.find(name.to_s, scope)
      end

      def call_function(name, *arguments)
        scope.call_function(name, arguments)
      end

      def scope
        @scope ||= compiler.topscope
      end

      def catalogue
        @catalogue ||= compiler.catalog
      end

      def rspec_puppet_cleanup
        @subject = @catalogue = @compiler = @scope = nil
      end

      private

      def compiler
        @compiler ||= begin
          Bunraku::Spec::Compiles.open(bunraku_example, bunraku_example.condition(:pre_condition).to_s)
          Bunraku::Spec::Function.forget
          ::Puppet::Parser::Compiler.new
        end
      end
    end

    # `spec/types`.
    module TypeExampleGroup
      include TypeMatchers
      include Support

      def subject
        bunraku_example.environment
        [::Puppet::Type.type(class_name), title, bunraku_example.given(:params) { {} }]
      end
    end

    # `spec/providers`, which gets nothing.
    module ProviderExampleGroup; end
  end
end
