# frozen_string_literal: true

module Puppet
  class Property
    # A list whose order counts.
    class OrderedList < List
      def dearrayify(words)
        words.join(delimiter)
      end
    end
  end
end
