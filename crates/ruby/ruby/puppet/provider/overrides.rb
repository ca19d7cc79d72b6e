# frozen_string_literal: true

require 'puppet/provider/inner_methods'

module Puppet
  class Provider
    # Refuses a child of a built-in provider that replaces a method which only Puppet's own provider has. Nothing here
    # would call the child's.
    module Overrides
      # The types call these, whoever defines them.
      CALLED_BY_TYPES = /\A(\w*insync\?|disable|hold|unhold|flavor=?)\z/.freeze

      class << self
        def check(provider)
          @idle ||= {}
          parent, names = @idle[provider] ||= idle_methods(provider)
          return if names.to_a.empty?

          raise Error, "the provider #{provider.name} replaces #{names.join(', ')} of the built-in #{parent.name}, " \
                       'which Bunraku would never call'
        end

        private

        def idle_methods(provider)
          lineage = provider.ancestors.grep(Class).take_while { |one| one != Provider }
          parent = lineage.find { |one| one.resource_type&.native_provider?(one) }
          return [] unless parent

          inner = INNER_METHODS.fetch("#{parent.resource_type.name}/#{parent.name}", [])
          [parent, inner.grep_v(CALLED_BY_TYPES).select { |name| defines?(provider, name) && !defines?(parent, name) }]
        end

        # A name with a dot is of the class.
        def defines?(provider, name)
          owner = name.start_with?('.') ? provider.singleton_class : provider
          name = name.delete_prefix('.')
          owner.method_defined?(name) || owner.private_method_defined?(name)
        end
      end
    end
  end
end
