# frozen_string_literal: true

module Puppet
  module HTTP
    # Speaks to any server, through the agent's proxy. It shows the node's certificate unless `options` has another
    # `ssl_context`, or asks to `include_system_store`.
    class Client
      REDIRECT_LIMIT = 10
      REDIRECTS = [301, 302, 307, 308].freeze
      SECRET_HEADERS = /\A(authorization|cookie)\z/i.freeze
      UNREACHABLE = [SystemCallError, SocketError, IOError, Timeout::Error, OpenSSL::SSL::SSLError].freeze

      Request = Struct.new(:verb, :url, :headers, :body, :options)

      def initialize(ssl_context: nil, **)
        @ssl_context = ssl_context
      end

      %w[get head delete].each do |verb|
        define_method(verb) do |url, headers: {}, params: {}, options: {}, &block|
          perform(Request.new(verb, with_query(url, params), headers, nil, options), &block)
        end
      end

      %w[put post].each do |verb|
        define_method(verb) do |url, body, headers: {}, params: {}, options: {}, &block|
          raise ArgumentError, "the body of a #{verb} must be a string" unless body.is_a?(String)

          perform(Request.new(verb, with_query(url, params), headers, body, options), &block)
        end
      end

      def create_session
        Session.new(self)
      end

      # Yields an open Net::HTTP.
      def connect(url, options: {}, &block)
        http = Net::HTTP.new(url.hostname, url.port, *proxy_for(url))
        http.open_timeout = Puppet[:http_connect_timeout]
        http.read_timeout = Puppet[:http_read_timeout]
        secure(http, context_for(options)) if url.scheme == 'https'
        http.start(&block)
      rescue *UNREACHABLE => e
        raise ConnectionError.new("the request to #{url.scheme}://#{url.host}:#{url.port} failed: #{e.message}", e)
      end

      # No connection outlasts its request.
      def close
        nil
      end

      private

      def perform(request, &block)
        REDIRECT_LIMIT.times do
          response = exchange(request, &block)
          return response unless REDIRECTS.include?(response.code)

          request = redirected(request, response)
        end
        raise TooManyRedirects, "#{request.url.host} redirects past the limit of #{REDIRECT_LIMIT} times"
      end

      def exchange(request)
        connect(request.url, options: request.options) do |http|
          response = nil
          http.request(message_for(request)) do |answer|
            response = Response.new(request.url, answer)
            yield response if block_given? && !REDIRECTS.include?(response.code)
          end
          response
        end
      end

      def message_for(request)
        usual = { 'User-Agent' => Puppet[:http_user_agent], 'X-Puppet-Version' => Puppet.version }.compact
        message = Net::HTTP.const_get(request.verb.capitalize).new(request.url.request_uri,
                                                                   usual.merge(request.headers))
        message.body = request.body if request.body
        login = request.options[:basic_auth]&.values_at(:user, :password) || [request.url.user, request.url.password]
        message.basic_auth(*login) if login.all?
        message
      end

      # Credentials do not follow to another host.
      def redirected(request, response)
        raise ProtocolError, 'the redirection names no location' unless response['Location']

        url = request.url.merge(response['Location'])
        if url.host == request.url.host
          return Request.new(request.verb, url, request.headers, request.body,
                             request.options)
        end

        headers = request.headers.reject { |name, _| name.match?(SECRET_HEADERS) }
        Request.new(request.verb, url, headers, request.body, request.options.merge(basic_auth: nil))
      end

      def with_query(url, params)
        pairs = params.compact.flat_map do |key, values|
          Array(values).map do |one|
            "#{key}=#{Util.uri_query_encode(one)}"
          end
        end
        url = url.dup
        url.query = pairs.join('&') if pairs.any?
        url
      end

      def context_for(options)
        given = options[:ssl_context]
        raise HTTPError, 'give ssl_context or include_system_store, not both' if given && options[:include_system_store]
        return SSL::SSLProvider.new.create_system_context(include_client_cert: true) if options[:include_system_store]

        given || @ssl_context || Puppet.lookup(:ssl_context) { SSL::SSLProvider.new.load_context }
      end

      def secure(http, context)
        http.use_ssl = true
        http.cert_store = context[:store]
        http.cert = context[:client_cert]
        http.key = context[:private_key]
        http.verify_mode = context[:verify_peer] == false ? OpenSSL::SSL::VERIFY_NONE : OpenSSL::SSL::VERIFY_PEER
      end

      # Its host, port, user and password. The environment's variables come before the settings.
      def proxy_for(url)
        exceptions = ENV['no_proxy'] || ENV['NO_PROXY'] || Puppet[:no_proxy].to_s
        is_direct = exceptions.strip == '*' || !URI::Generic.use_proxy?(url.hostname, nil, url.port,
                                                                        exceptions.delete('*'))
        return [nil] if is_direct

        variable = ENV['http_proxy'] || ENV.fetch('HTTP_PROXY', nil)
        return URI(variable).then { |proxy| [proxy.hostname, proxy.port, proxy.user, proxy.password] } if variable

        %w[host port user password].map { |part| Puppet[:"http_proxy_#{part}"] }.map { |one| one unless one == 'none' }
      end
    end
  end
end
