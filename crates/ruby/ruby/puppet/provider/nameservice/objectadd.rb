# frozen_string_literal: true

require 'puppet/provider/nameservice'

module Puppet
  class Provider
    class NameService
      # For programs that take a flag for each property, as those of shadow do.
      class ObjectAdd < NameService
        def deletecmd
          [command(:delete), resource[:name]]
        end

        def flag(property)
          self.class.option(property, :flag) || "-#{property[0]}"
        end

        def posixmethod(property)
          self.class.option(property, :method) || property.to_sym
        end

        def check_allow_dup
          resource.allowdupe? ? ['-o'] : []
        end
      end
    end
  end
end
