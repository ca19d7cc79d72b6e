# frozen_string_literal: true

require 'puppet/provider'
require 'puppet/provider/package'

module Puppet
  class Provider
    class Package
      # The parent of providers whose program a resource may choose with `command`.
      class Targetable < Package
        # Each program has packages of its own, so each resource asks for itself.
        def self.prefetch(_packages)
          nil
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
