# frozen_string_literal: true

module Puppet
  module Util
    # What the host runs on.
    module Platform
      module_function

      def windows? = false
      def solaris? = false
      def jruby? = false
      def jruby_fips? = false
      def fips_enabled? = File.exist?('/proc/sys/crypto/fips_enabled') && File.read('/proc/sys/crypto/fips_enabled').start_with?('1')
      def default_paths = %w[/usr/sbin /sbin]
    end
  end
end
