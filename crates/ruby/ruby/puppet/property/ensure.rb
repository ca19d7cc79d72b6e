# frozen_string_literal: true

module Puppet
  class Property
    # The property that says whether a resource exists.
    class Ensure < Property
      def self.defaultvalues
        newvalue(:present) { (provider.respond_to?(:create) ? provider : resource).create && nil }
        newvalue(:absent) { (provider.respond_to?(:destroy) ? provider : resource).destroy && nil }
        defaultto { :present if resource.managed? }
      end
    end
  end
end
