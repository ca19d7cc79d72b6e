# frozen_string_literal: true

module Puppet
  class Resource
    # `Puppet::Resource.indirection`: the present state of one resource of this machine.
    module Finder
      # `key` is `Type/name`.
      def self.find(key)
        type_name, name = key.split('/', 2)
        type = Type.type(type_name.downcase)
        raise Error, "there is no resource type '#{type_name}'" unless type

        found = type.instances.find { |each| each.name == name } || type.new(name:)
        type.validproperties.each { |property| found.newattr(property) }
        found.to_resource
      end
    end
  end
end
