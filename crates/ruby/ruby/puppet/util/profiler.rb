# frozen_string_literal: true

module Puppet
  module Util
    # Bunraku does not time the parts of plugins.
    module Profiler
      def self.profile(_message, _metric_id = nil)
        yield
      end
    end
  end
end
