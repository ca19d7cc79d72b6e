# frozen_string_literal: true

require 'puppet/coercion'

module Puppet
  class Property
    # A property that is true or false.
    class Boolean < Property
      def unsafe_munge(value)
        Coercion.boolean(value)
      end
    end
  end
end
