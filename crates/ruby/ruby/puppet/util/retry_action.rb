# frozen_string_literal: true

module Puppet
  module Util
    # Runs a block again when it fails, after a wait that doubles each time.
    module RetryAction
      class RetryException < StandardError
        class RetriesExceeded < RetryException; end
      end

      def self.retry_action(options)
        limit = options.fetch(:retries)
        (0..).each do |failures|
          return yield
        rescue *options[:retry_exceptions] || StandardError => e
          if failures >= limit
            raise RetryException::RetriesExceeded, "it still fails after #{limit} more tries: #{e.message}"
          end

          Puppet.info("trying again after #{e.class}: #{e.message}")
          sleep(((2**(failures + 1)) - 1) * 0.1)
        end
      end
    end
  end
end
