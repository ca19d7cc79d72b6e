# frozen_string_literal: true

module Puppet
  class Resource
    # `Puppet::Resource.indirection`: reads and changes the resources of this machine. A `key` is `Type/name`.
    module Finder
      class << self
        def find(key)
          type, name = parse(key)
          return type.new(name: name).to_resource if type.native?

          found = type.instances.find { |each| each.name == name } || type.new(name: name)
          found.with_all_properties.to_resource
        end

        def search(key)
          parse(key).first.instances.map(&:to_resource).sort_by(&:title)
        end

        # Gives the resource as it then is, and the report.
        def save(resource, _key = nil)
          ral = resource.to_ral
          if ral.class.native? && ral.built_in_provider?
            report = Bunraku::BuiltIn.apply(ral.type, ral.title, ral.given_values, resource.sensitive_parameters)
          else
            require 'bunraku/side_run'
            report = Bunraku::SideRun.new(ral).apply
          end
          [ral.to_resource, report]
        end

        private

        def parse(key)
          type_name, name = key.split('/', 2)
          type = Type.type(type_name.downcase)
          raise Error, "there is no resource type '#{type_name}'" unless type

          [type, name]
        end
      end
    end
  end
end
