# frozen_string_literal: true

require 'puppet/http'

module Puppet
  # The older interface to HTTP: its answers are those of Net::HTTP.
  module Network
    module HTTP
      # Requests to one host.
      class Connection
        attr_reader :address, :port

        def initialize(address, port, use_ssl: true, ssl_context: nil)
          @address = address
          @port = port
          @use_ssl = use_ssl
          @ssl_context = ssl_context
        end

        def use_ssl?
          @use_ssl
        end

        %i[get head delete].each do |verb|
          define_method(verb) { |path, headers = {}, options = {}| request(verb, path, headers, options) }
        end

        %i[put post].each do |verb|
          define_method(verb) do |path, body, headers = {}, options = {}|
            request(verb, path, headers, options, body.to_s)
          end
        end

        private

        def request(verb, path, headers, options, *body)
          url = URI.join("#{use_ssl? ? 'https' : 'http'}://#{address}:#{port}", path)
          options = options.merge(ssl_context: @ssl_context)
          Puppet.runtime[:http].public_send(verb, url, *body, headers: headers.to_h, options: options).nethttp
        rescue Puppet::HTTP::ConnectionError => e
          raise e.original
        end
      end
    end

    # Makes connections.
    module HttpPool
      def self.connection(host, port, **options)
        HTTP::Connection.new(host, port, **options)
      end

      def self.http_instance(host, port, use_ssl = true, verify_peer = true)
        ssl_context = SSL::SSLProvider.new.create_insecure_context unless verify_peer
        connection(host, port, use_ssl: use_ssl, ssl_context: ssl_context)
      end
    end
  end
end
