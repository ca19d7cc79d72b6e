# frozen_string_literal: true

module Bunraku
  # Has Bunraku read or change a resource of a built-in type at once, apart from the run.
  module BuiltIn
    class << self
      # Each resource's title and its properties. Without a title, all that the machine has.
      def states(type, title = nil, parameters = {})
        ask('type' => type.to_s, 'title' => title, 'parameters' => parameters).map do |found|
          [found['title'], found['parameters'].transform_keys(&:to_sym)]
        end
      end

      # Gives the report.
      def apply(type, title, parameters, sensitive = [])
        request = { 'type' => type.to_s, 'title' => title, 'parameters' => parameters, 'sensitive' => sensitive }
        data = ask(request.merge('apply' => true))
        if data['resource_statuses'].empty?
          raise Puppet::Error, "cannot apply #{type} #{title}: #{data['logs'].last&.[]('message')}" if failed?(data)

          data['resource_statuses'] = unchanged(Puppet::Resource.new(type, title))
        end
        Puppet::Transaction::Report.new(data, nil)
      end

      # As `apply`, and a failure is an error.
      def apply!(...)
        events = apply(...).resource_statuses.values.flat_map(&:events)
        failure = events.find { |event| event.status == 'failure' }
        raise Puppet::Error, failure.message if failure

        events
      end

      private

      def failed?(report)
        report['status'] == 'failed'
      end

      # A report leaves out what has not changed, but a plugin looks for its resource.
      def unchanged(resource)
        { resource.ref => { 'resource' => resource.ref, 'failed' => false, 'changed' => false, 'events' => [] } }
      end

      # The request may hold secrets, so it does not go on the command line.
      def ask(request)
        folders = %w[confdir vardir].flat_map { |name| ["--#{name}", Puppet[name]] if Puppet[name] }.compact
        command = [[Link.ask('program'), 'bunraku'], 'resource', '--for-plugin', *folders]
        answer, log, status = Open3.capture3(*command, stdin_data: JSON.generate(request))
        raise Puppet::Error, log.strip unless status.success?

        JSON.parse(answer)
      end
    end
  end
end
