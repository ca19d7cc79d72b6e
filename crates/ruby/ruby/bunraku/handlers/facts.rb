# frozen_string_literal: true

require 'facter'

module Bunraku
  module Handlers
    # Custom facts. Each file and each fact is a request of its own, so that one that fails can be named.
    module Facts
      # Not a StandardError, which a fact might rescue.
      class TooSlow < Exception; end # rubocop:disable Lint/InheritException

      class << self
        def start(external_names, limit)
          Facter.external_names = external_names
          @limit = limit
          nil
        end

        # One file may have required another already.
        def load_file(path)
          in_time { require(path) }
        end

        def names
          Facter.custom_names
        end

        def value(name)
          in_time { Facter.custom_value(name) }
        end

        private

        def in_time(&block)
          Timeout.timeout(@limit, TooSlow, "it ran past the limit of #{@limit} s (fact_timeout)", &block)
        end
      end
    end
  end
end
