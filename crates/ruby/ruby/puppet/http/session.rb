# frozen_string_literal: true

require 'puppet/http'

module Puppet
  module HTTP
    # Finds the servers that the settings name.
    class Session
      # Each service's class, the start of its paths, and the settings for its host and port.
      SERVICES = {
        puppet: [:Compiler, '/puppet/v3', :server, :serverport],
        fileserver: [:FileServer, '/puppet/v3', :server, :serverport],
        puppetserver: [:Puppetserver, '', :server, :serverport],
        report: [:Report, '/puppet/v3', :report_server, :report_port],
        ca: [:Ca, '/puppet-ca/v1', :ca_server, :ca_port]
      }.freeze

      def initialize(client)
        @client = client
      end

      def route_to(name, url: nil, **)
        kind, path, *settings = SERVICES.fetch(name) { raise ArgumentError, "there is no service '#{name}'" }
        host, port = url&.host.to_s.empty? ? address(*settings) : [url.host, url.port || Puppet[:serverport]]
        Service.const_get(kind).new(@client, URI::HTTPS.build(host: host, port: port.to_i, path: path))
      end

      private

      # `server_list` stands in for `server`, and so for each setting that has its value.
      def address(host, port)
        raise RouteError, 'a plugin cannot find its server by SRV records' if Puppet[:use_srv_records]
        return [Puppet[host], Puppet[port]] if listed.empty? || Puppet[host] != Puppet[:server]

        listed.find { |one| running?(*one) } or raise RouteError, 'no server of server_list answers'
      end

      def listed
        entries = Puppet[:server_list].is_a?(String) ? Puppet[:server_list].split(',') : Puppet[:server_list].to_a
        entries.map do |entry|
          host, port = entry.is_a?(String) ? entry.strip.split(':') : entry
          [host, port || Puppet[:serverport]]
        end
      end

      def running?(host, port)
        route_to(:puppetserver, url: URI("https://#{host}:#{port}")).get_simple_status
      rescue HTTPError
        false
      end
    end
  end
end
