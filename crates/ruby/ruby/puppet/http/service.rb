# frozen_string_literal: true

require 'puppet/http'

module Puppet
  module HTTP
    # One part of a Puppet server's interface. A plugin makes other requests with its client and `with_base_url`.
    class Service
      attr_reader :url

      def initialize(client, url)
        @client = client
        @url = url
      end

      def with_base_url(path)
        url.dup.tap { |whole| whole.path += Util.uri_encode(path) }
      end

      def connect(ssl_context: nil)
        @client.connect(url, options: { ssl_context: ssl_context }) { nil }
      end

      private

      # Gives the response and its text.
      def fetch(path, ssl_context, accept: 'text/plain', params: {})
        options = { ssl_context: ssl_context }
        response = @client.get(with_base_url(path), headers: { 'Accept' => accept }, params: params, options: options)
        raise ResponseError, response unless response.success?

        [response, response.body.to_s]
      end

      class Compiler < Service; end
      class Report < Service; end

      # The certificate authority.
      class Ca < Service
        def get_certificate(name, ssl_context: nil)
          fetch("/certificate/#{name}", ssl_context)
        end

        def get_certificate_revocation_list(ssl_context: nil)
          fetch('/certificate_revocation_list/ca', ssl_context)
        end
      end

      # The files of modules and mounts.
      class FileServer < Service
        # Yields the content.
        def get_file_content(path:, environment:)
          params = { environment: environment }
          response, content = fetch("/file_content#{path}", nil, accept: 'application/octet-stream', params: params)
          yield content
          response
        end
      end

      # The server as a whole.
      class Puppetserver < Service
        def get_simple_status(ssl_context: nil)
          fetch('/status/v1/simple/server', ssl_context)
        end
      end
    end
  end
end
