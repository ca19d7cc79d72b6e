# frozen_string_literal: true

module Puppet
  # The running command, as far as a provider may steer it.
  class Application
    class << self
      # Leaves the rest of the catalog unapplied.
      def stop!
        Bunraku::Link.ask('run.stop')
        @is_stopping = true
      end

      def stop_requested?
        @is_stopping == true
      end
      alias interrupted? stop_requested?
      def restart_requested?
        false
      end

      def clear?
        !stop_requested?
      end
    end
  end
end
