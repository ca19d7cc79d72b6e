# frozen_string_literal: true

require 'puppet/resource_api/type_definition'
require 'puppet/resource_api/attributes'
require 'puppet/resource_api/resource'

module Puppet
  # Types that are declared as a schema, with a provider that gets and sets whole resources.
  module ResourceApi
    autoload :BaseContext, 'puppet/resource_api/base_context'
    autoload :SimpleProvider, 'puppet/resource_api/simple_provider'

    class << self
      def register_type(definition)
        definition = TypeDefinition.new(definition)
        namespace = definition.class_name
        Provider.const_set(namespace, ::Module.new) unless Provider.const_defined?(namespace, false)
        type = Type.newtype(definition.name)
        type.extend(Resource::ClassMethods)
        type.include(Resource)
        type.type_definition = definition
        definition.attributes.each { |name, options| Attributes.declare(type, name, options) }
        if definition.feature?('custom_insync') && definition.insyncable_attributes.empty?
          Attributes.declare_trigger(type)
        end
        type.include(Resource::Generating) if definition.feature?('custom_generate')
        %i[autorequire autobefore autosubscribe autonotify].each do |kind|
          relate(type, kind, definition.definition[kind].to_h)
        end
        type
      end

      private

      # `$name` stands for the value of an attribute.
      def relate(type, kind, others)
        others.each do |other, titles|
          type.public_send(kind, other.to_s.downcase) do
            Array(titles).map { |title| title.to_s.start_with?('$') ? self[title[1..]] : title }
          end
        end
      end
    end
  end
end
