# frozen_string_literal: true

module Puppet
  class Type
    # How a type declares what its providers may be able to do.
    module Providers
      # The methods that each feature needs.
      def feature_methods = @feature_methods ||= {}

      def feature(name, _documentation, options = {})
        feature_methods[name.to_sym] = options[:methods]
      end

      def features = feature_methods.keys
      def providify = paramclass(:provider) || newparam(:provider)
    end
  end
end
