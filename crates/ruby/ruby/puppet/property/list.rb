# frozen_string_literal: true

module Puppet
  class Property
    # A property whose value is a set of words. A parameter says whether they are the whole set.
    class List < Property
      def delimiter = ','
      def membership = :membership
      def inclusive? = resource[membership] == :inclusive
      def dearrayify(words) = words.sort.join(delimiter)
      def add_should_with_current(desired, current) = current.is_a?(Array) ? desired | current : desired.uniq
      def is_to_s(current) = current.is_a?(Array) ? current.join(delimiter) : super
      def should = @should && dearrayify(inclusive? ? @should : add_should_with_current(@should, retrieve))
      def prepare_is_for_comparison(current) = dearrayify(current == :absent ? [] : current)
      def insync?(current) = !current || prepare_is_for_comparison(current) == should

      def retrieve
        text = provider&.send(name)
        text && text != :absent ? text.split(delimiter) : :absent
      end
    end
  end
end
