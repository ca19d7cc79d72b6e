# frozen_string_literal: true

require 'puppet/coercion'

module Puppet
  class Parameter
    # A parameter that is true or false.
    class Boolean < Parameter
      def unsafe_munge(value)
        Coercion.boolean(value)
      end
    end
  end
end
