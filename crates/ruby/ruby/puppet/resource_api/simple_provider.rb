# frozen_string_literal: true

module Puppet
  module ResourceApi
    # A provider that has only to create, update and delete.
    class SimpleProvider
      def set(context, changes)
        changes.each do |name, change|
          should = change[:should] || { ensure: 'absent' }
          current = change.fetch(:is) { present_state(context, name) }
          current ||= { ensure: 'absent' }
          case [current, should].map { |state| state[:ensure].to_s }
          when %w[absent present] then context.creating(name) { create(context, name, should) }
          when %w[present present] then context.updating(name) { update(context, name, should) }
          when %w[present absent] then context.deleting(name) { delete(context, name) }
          end
        end
      end

      private

      def present_state(context, name)
        states = context.type.feature?('simple_get_filter') ? get(context, [name]) : get(context)
        keys = context.type.namevars
        states.to_a.find { |state| name == (keys.size > 1 ? state.slice(*keys) : state[keys.first]) }
      end
    end
  end
end
