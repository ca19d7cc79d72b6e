# frozen_string_literal: true

module Puppet
  class Provider
    # Whether an init script of Debian's starts at boot.
    module DebianScript
      # 104 and 106 say that it may start. 101 and 105 leave that to the links of the runlevels.
      def debian_enabled?
        question = ['/usr/sbin/invoke-rc.d', '--quiet', '--query', resource[:name], 'start']
        status = execute(question, failonfail: false).exitstatus
        is_enabled = [104, 106].include?(status) || ([101, 105].include?(status) && get_start_link_count >= 4)
        is_enabled ? :true : :false
      end

      def get_start_link_count
        Dir.glob("/etc/rc*.d/S??#{resource[:name].delete_suffix('.service')}").size
      end
    end
  end
end
