# frozen_string_literal: true

require 'bunraku/applied'
require 'bunraku/prefetcher'

module Bunraku
  # Applies one resource that a plugin has made, at once and apart from the run. Only the plugin learns the outcome.
  class SideRun
    def initialize(resource)
      @resource = resource
      @events = []
    end

    # Gives the report.
    def apply
      begin
        change
      rescue StandardError => e
        @events << { 'property' => nil, 'status' => 'failure', 'message' => e.message }
      end
      report
    end

    private

    def change
      prefetcher = Prefetcher.new
      unsuitable, _provider, unread = Applied.new(@resource, prefetcher).obstacle
      raise Puppet::Error, unsuitable || unread if unsuitable || unread

      current = @resource.retrieve_resource
      drifted(current).each { |property| sync(property, current[property.name]) }
      @resource.flush if outcomes.include?('success')
    end

    # A change of `ensure` is the only one.
    def drifted(current)
      is_drifted = ->(property) { property&.should && !property.safe_insync?(current[property.name]) }
      return [@resource.property(:ensure)] if is_drifted.call(@resource.property(:ensure))

      @resource.present?(current) ? (@resource.properties - [@resource.property(:ensure)]).lazy.select(&is_drifted) : []
    end

    def sync(property, was)
      event = { 'property' => property.name.to_s, 'status' => @resource.noop? ? 'noop' : 'success' }
      property.sync unless @resource.noop?
      message = property.sensitive ? 'changed' : property.change_to_s(was, property.should)
      property.log(@resource.noop? ? "#{message} (noop)" : message)
      @events << event.merge('message' => message)
    rescue StandardError => e
      @events << event.merge('status' => 'failure', 'message' => e.message)
    end

    def outcomes
      @events.map { |event| event['status'] }
    end

    def report
      has_failed = outcomes.include?('failure')
      has_changed = outcomes.include?('success')
      status = { 'resource' => @resource.ref, 'failed' => has_failed, 'changed' => has_changed, 'events' => @events }
      summary = (has_failed && 'failed') || (has_changed ? 'changed' : 'unchanged')
      data = { 'status' => summary, 'logs' => [], 'resource_statuses' => { @resource.ref => status } }
      Puppet::Transaction::Report.new(data, nil)
    end
  end
end
