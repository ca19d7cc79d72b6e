# frozen_string_literal: true

require 'puppet/provider'
require 'puppet/provider/package'

module Puppet
  class Provider
    class Package
      # The parent of providers whose program a resource may choose with `command`.
      class Targetable < Package
        # Each program has packages of its own.
        def self.prefetch(packages)
          packages.values.group_by { |package| package.original_parameters[:command] }.each do |program, wanted|
            found = instances(program).to_h { |provider| [provider.name, provider] }
            wanted.each { |package| package.provider = found[package[:name]] if found.key?(package[:name]) }
          end
        end

        def self.validate_command(program)
          raise Error, "the provider #{name} needs #{program || 'its program'}" unless program && File.file?(program)
        end

        def resource_or_provider_command
          resource.original_parameters[:command] || self.class.provider_command
        end
      end
    end
  end
end
