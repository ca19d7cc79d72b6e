# frozen_string_literal: true

module Puppet
  class Property
    # A property whose value is a set of words.
    class List < Property
    end
  end
end
