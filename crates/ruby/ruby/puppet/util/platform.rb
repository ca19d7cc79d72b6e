# frozen_string_literal: true

module Puppet
  module Util
    # What the host runs on.
    module Platform
      module_function

      def windows?
        false
      end

      def solaris?
        false
      end

      def jruby?
        false
      end

      def jruby_fips?
        false
      end

      def default_paths
        %w[/usr/sbin /sbin]
      end

      def fips_enabled?
        switch = '/proc/sys/crypto/fips_enabled'
        File.exist?(switch) && File.read(switch).start_with?('1')
      end
    end
  end
end
