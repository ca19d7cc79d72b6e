# frozen_string_literal: true

module Bolt
  module PuppetDB
    # What `Puppet.lookup(:bolt_pdb_client)` gives.
    class Client
      # `path` is an entity, such as `nodes`, for a query that is an array.
      def make_query(query, path = nil, instance = nil)
        query = ['from', path.tr('-', '_'), query] if path
        Bridge.call('puppetdb_query', query, instance)
      end

      def query_certnames(query, instance = nil)
        make_query(query, nil, instance).map { |row| row.fetch('certname') }.uniq
      end

      def facts_for_node(certnames, instance = nil)
        Bridge.call('puppetdb_fact', certnames, instance)
      end

      def send_command(command, version, payload, instance = nil)
        Bridge.call('puppetdb_command', command, version, payload, instance)
      end
    end
  end
end
