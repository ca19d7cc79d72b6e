# frozen_string_literal: true

require 'puppet/resource_api'

module Puppet
  module ResourceApi
    # The context that a provider's spec makes, from a type's definition or the hash of one.
    class PuppetContext < BaseContext
      def initialize(definition)
        super(definition.is_a?(Hash) ? TypeDefinition.new(definition) : definition)
      end
    end
  end
end
