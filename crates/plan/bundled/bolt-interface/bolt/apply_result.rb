# frozen_string_literal: true

module Bolt
  # What a catalog gave on one target.
  class ApplyResult < Result
    Bridge.wraps('ApplyResult') { |handle| of(handle) }

    members :catalog

    def report
      self['report']
    end

    def logs
      report&.[]('logs') || []
    end

    def resource_logs
      logs.reject { |entry| entry['source'] == 'Puppet' }
    end

    def metrics_message
      message if event_metrics
    end

    # The counts of resources, by names such as `changed`.
    def event_metrics
      report&.dig('metrics', 'resources', 'values')&.to_h { |name, _label, count| [name, count] }
    end
  end
end
