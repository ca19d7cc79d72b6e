# frozen_string_literal: true

# The report of a run and its parts, as report processors see them.

module Puppet
  module Transaction
    # A part of a report. Each field of the format is a method.
    class Record
      SYMBOLIC = %w[level].freeze

      def initialize(data)
        @data = data
      end

      def to_data_hash
        @data
      end

      def to_json(*arguments)
        @data.to_json(*arguments)
      end

      def time
        Time.parse(@data['time'])
      end

      def respond_to_missing?(name, _private = false)
        @data.key?(name.to_s.delete_suffix('?'))
      end

      def method_missing(name, *)
        return super unless respond_to_missing?(name)

        value = @data[name.to_s.delete_suffix('?')]
        SYMBOLIC.include?(name.to_s) ? value.to_sym : value
      end
    end

    # A group of figures.
    class Metric < Record
      def [](name)
        values.assoc(name)&.last || 0
      end
    end

    # A line of the log.
    class Log < Record
      def to_s
        message
      end

      def to_report
        "#{time} #{source} (#{level}): #{message}"
      end
    end

    # What happened to one resource.
    class Status < Record
      def events
        @data['events'].map { |event| Record.new(event) }
      end
    end

    # The report of a run, as processors see it.
    class Report < Record
      def initialize(data, yaml)
        super(%w[catalog_uuid code_id job_id server_used].to_h { |name| [name, nil] }.merge(data))
        @yaml = yaml
      end

      def name
        host
      end

      def kind
        'apply'
      end

      def to_yaml(*)
        @yaml
      end

      def logs
        @data['logs'].map { |entry| Log.new(entry) }
      end

      def metrics
        @data['metrics'].transform_values { |group| Metric.new(group) }
      end

      def resource_statuses
        @data['resource_statuses'].transform_values { |status| Status.new(status) }
      end

      def raw_summary
        metrics.transform_values { |group| group.values.to_h { |name, _, figure| [name, figure] } }
      end

      def summary
        groups = raw_summary.map do |group, figures|
          lines = figures.map { |name, figure| "  #{name}: #{figure}\n" }
          "#{group}:\n#{lines.join}"
        end
        groups.join
      end

      # As with --detailed-exitcodes.
      def exit_status
        status = 0
        status += 2 unless metrics['changes']['total'].zero?
        status += 4 unless metrics['resources']['failed'].zero?
        status
      end
    end
  end
end
