# frozen_string_literal: true

module Puppet
  class Property
    # A property whose value is a set of words. A parameter says whether they are the whole set.
    class List < Property
      def delimiter
        ','
      end

      def membership
        :membership
      end

      def inclusive?
        resource[membership] == :inclusive
      end

      def dearrayify(words)
        words.sort.join(delimiter)
      end

      def add_should_with_current(desired, current)
        current.is_a?(Array) ? desired | current : desired.uniq
      end

      def is_to_s(current)
        current.is_a?(Array) ? current.join(delimiter) : super
      end

      def should
        @should && dearrayify(inclusive? ? @should : add_should_with_current(@should, retrieve))
      end

      def prepare_is_for_comparison(current)
        dearrayify(current == :absent ? [] : current)
      end

      def insync?(current)
        !current || prepare_is_for_comparison(current) == should
      end

      def retrieve
        text = provider&.send(name)
        return :absent if !text || text == :absent

        text.is_a?(Array) ? text : text.split(delimiter)
      end
    end
  end
end
