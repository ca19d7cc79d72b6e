# frozen_string_literal: true

module Puppet
  class Property
    # A property whose value is a set of pairs.
    class KeyValue < Property
    end
  end
end
