# frozen_string_literal: true

require 'net/http'
require 'puppet/ssl'

module Puppet
  # `Puppet.runtime[:http]`.
  module HTTP
    autoload :Service, 'puppet/http/service'
    autoload :Session, 'puppet/http/session'

    class HTTPError < Error; end
    class ConnectionError < HTTPError; end
    class RouteError < HTTPError; end
    class ProtocolError < HTTPError; end
    class TooManyRedirects < HTTPError; end

    # For a plugin that takes a status for a failure.
    class ResponseError < HTTPError
      attr_reader :response

      def initialize(response)
        super(response.reason)
        @response = response
      end
    end

    # A server's answer.
    class Response
      attr_reader :url, :nethttp

      def initialize(url, nethttp)
        @url = url
        @nethttp = nethttp
      end

      def code
        nethttp.code.to_i
      end

      def reason
        nethttp.message
      end

      def success?
        nethttp.is_a?(Net::HTTPSuccess)
      end

      def [](name)
        nethttp[name]
      end

      def each_header(&block)
        nethttp.each_header(&block)
      end

      def body
        nethttp.body
      end

      def read_body(&block)
        nethttp.read_body(&block)
      end

      def drain
        body
        true
      end
    end
  end
end

require 'puppet/http/client'
