# frozen_string_literal: true

module Puppet
  class Parameter
    # A parameter that holds an absolute path.
    class Path < Parameter
      def self.accept_arrays(flag = true)
        @accept_arrays = flag
      end

      def self.arrays?
        @accept_arrays == true
      end

      def validate_path(paths)
        raise Error, "#{name} takes one path, not an array" if Array(paths).size > 1 && !self.class.arrays?

        Array(paths).each { |path| raise Error, "#{name} must be an absolute path" unless absolute_path?(path) }
      end
      alias unsafe_validate validate_path
    end
  end
end
