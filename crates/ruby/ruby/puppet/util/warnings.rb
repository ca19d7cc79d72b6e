# frozen_string_literal: true

module Puppet
  module Util
    # Messages that are logged only the first time.
    module Warnings
      module_function

      def debug_once(message)
        Puppet.debug_once(message)
      end

      def notice_once(message)
        Puppet.warn_once('notice', message, message, nil, nil, :notice)
      end

      def warnonce(message)
        Puppet.warn_once('warning', message, message)
      end
    end
  end
end
