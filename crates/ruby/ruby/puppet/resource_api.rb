# frozen_string_literal: true

module Puppet
  # Types that are declared as a schema.
  module ResourceApi
    PARAMETER_BEHAVIOURS = %i[namevar parameter].freeze

    def self.register_type(definition)
      Type.newtype(definition.fetch(:name)) do
        definition.fetch(:attributes).each do |name, options|
          behaviour = options[:behaviour] || options[:behavior]
          PARAMETER_BEHAVIOURS.include?(behaviour) ? newparam(name, namevar: behaviour == :namevar) : newproperty(name)
        end
        patterns = definition[:title_patterns]&.map { |each| [each[:pattern], each[:pattern].names.map { |name| [name.to_sym] }] }
        define_singleton_method(:title_patterns) { patterns || [[/(.*)/m, [[key_attributes.first]]]] }
      end
    end
  end
end
