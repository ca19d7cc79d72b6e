# frozen_string_literal: true

module Puppet
  module ResourceApi
    # The schema of a type.
    class TypeDefinition
      attr_reader :definition

      def initialize(definition)
        @definition = definition
      end

      def name
        definition.fetch(:name)
      end

      def class_name
        name.to_s.split('_').map(&:capitalize).join
      end

      def attributes
        definition.fetch(:attributes)
      end

      def namevars
        attributes.keys.select { |each| behaviour(each) == :namevar }
      end

      def insyncable_attributes
        attributes.keys.reject { |each| behaviour(each) }
      end

      def writable_attributes
        attributes.keys.reject { |each| behaviour(each) == :read_only }
      end

      def ensurable?
        attributes.key?(:ensure)
      end

      def feature?(feature)
        Array(definition[:features]).include?(feature)
      end

      def data_type(attribute)
        Pops::Types::TypeParser.parse(attributes.fetch(attribute).fetch(:type))
      end

      def create_attribute_in?(attribute)
        attributes.key?(attribute)
      end

      def behaviour(attribute)
        options = attributes[attribute]
        options[:behaviour] || options[:behavior] if options
      end

      def check_schema(state, _subject = nil)
        unknown = state.keys - attributes.keys - [:title]
        return if unknown.empty?

        Puppet.debug("the provider of #{name} gave attributes that the type lacks: #{unknown.join(', ')}")
      end

      def title_patterns
        definition[:title_patterns]&.map do |entry|
          pattern = entry[:pattern]
          [pattern, pattern.names.map { |name| [name.to_sym] }]
        end
      end
    end
  end
end
