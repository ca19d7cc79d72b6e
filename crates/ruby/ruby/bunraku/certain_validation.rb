# frozen_string_literal: true

require 'puppet/type'

module Bunraku
  # The part of a type's validation that is the same on every machine: the values that `newvalues` lists, and the data
  # types of the Resource API. A type's own code may look at the machine, so wherever it has any, it is not judged.
  class CertainValidation
    SETTERS = %i[value= should= validate unsafe_validate].freeze

    def initialize(type)
      @type = type
    end

    # Why the type refuses these parameters, or nil.
    def refusal(parameters)
      return if prepares_values? || !first_refusal(parameters)

      # A provider may add values to its type. Loading them is slow, so it waits until it matters.
      @type.providify if @type.providers?
      first_refusal(parameters)
    end

    private

    def resource_api?
      @type.respond_to?(:type_definition)
    end

    def prepares_values?
      return @type.type_definition.feature?('canonicalize') if resource_api?

      %i[initialize []=].any? { |name| @type.instance_method(name).owner != Puppet::Type.instance_method(name).owner }
    end

    def first_refusal(parameters)
      parameters.each do |name, value|
        attribute = @type.attrclass(name.to_sym)
        validate(attribute, value) if attribute && !Puppet::Type.metaparam?(name.to_sym) && name != 'provider'
      rescue ArgumentError, Puppet::Error => e
        return "#{name}: #{e.message}"
      end
      nil
    end

    def validate(attribute, value)
      if resource_api?
        type = @type.type_definition.data_type(attribute.name)
        Puppet::Pops::Types::TypeAsserter.assert_instance_of('the value', type, value)
      elsif only_lists_values?(attribute)
        values = attribute <= Puppet::Property && value.is_a?(Array) ? value : [value]
        values.each { |each| attribute.value_collection.validate(each) }
      end
    end

    # An attribute that needs a feature is passed over under a provider that lacks it.
    def only_lists_values?(attribute)
      setters = SETTERS.select { |name| attribute.method_defined?(name) }
      owners = setters.map { |name| attribute.instance_method(name).owner }
      Array(attribute.required_features).empty? && (owners - [Puppet::Parameter, Puppet::Property]).empty?
    end
  end
end
