# frozen_string_literal: true

module Puppet
  class Property
    # A list whose order counts.
    class OrderedList < List
    end
  end
end
