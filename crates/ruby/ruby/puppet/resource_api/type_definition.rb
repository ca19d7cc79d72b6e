# frozen_string_literal: true

module Puppet
  module ResourceApi
    # The schema of a type.
    class TypeDefinition
      attr_reader :definition

      def initialize(definition)
        @definition = definition
      end

      def name = definition.fetch(:name)
      def class_name = name.to_s.split('_').map(&:capitalize).join
      def attributes = definition.fetch(:attributes)
      def behaviour(attribute) = attributes[attribute]&.then { |options| options[:behaviour] || options[:behavior] }
      def namevars = attributes.keys.select { |each| behaviour(each) == :namevar }
      def insyncable_attributes = attributes.keys.reject { |each| behaviour(each) }
      def ensurable? = attributes.key?(:ensure)
      def feature?(feature) = Array(definition[:features]).include?(feature)
      def data_type(attribute) = Pops::Types::TypeParser.parse(attributes.fetch(attribute).fetch(:type))
      def create_attribute_in?(attribute) = attributes.key?(attribute)

      def check_schema(state, _subject = nil)
        unknown = state.keys - attributes.keys - [:title]
        Puppet.debug("the provider of #{name} gave attributes that the type lacks: #{unknown.join(', ')}") if unknown.any?
      end

      def title_patterns
        definition[:title_patterns]&.map { |each| [each[:pattern], each[:pattern].names.map { |name| [name.to_sym] }] }
      end
    end
  end
end
