# frozen_string_literal: true

module Puppet
  class Property
    # The property that says whether a resource exists.
    class Ensure < Property
      def self.defaultvalues
        newvalue(:present) do
          (provider.respond_to?(:create) ? provider : resource).create
          nil
        end
        newvalue(:absent) do
          (provider.respond_to?(:destroy) ? provider : resource).destroy
          nil
        end
        defaultto { :present if resource.managed? }
      end

      defaultto { :present if resource.managed? }

      def retrieve
        judge = [provider, resource].find { |candidate| candidate.respond_to?(:exists?) }
        unless judge
          raise DevError, "neither #{resource.class.name} nor its provider can tell whether a resource exists"
        end

        judge.exists? ? :present : :absent
      end

      def change_to_s(current, desired)
        return 'created' if current == :absent || current.nil?

        desired == :absent ? 'removed' : super
      end
    end
  end
end
