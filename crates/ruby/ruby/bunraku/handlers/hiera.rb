# frozen_string_literal: true

require 'bunraku/handlers/functions'

module Bunraku
  module Handlers
    # Asks a backend about all the locations of a level, in one request.
    module Hiera
      DATA_DEPTH_LIMIT = 100

      @contexts = {}
      Process.at_end_of_work { @contexts.clear }

      class << self
        # Each location is `[id, dispatch, cached]`, followed the first time by what its context is made of. `cached`
        # is what the calls that ran in Bunraku have put in the context's cache.
        #
        # The reply has the answers, each `[value]` or nil, and whether a context's cache was written to.
        def ask(function, key, locations, scope, flags)
          stop_at_first, explaining = flags
          call = backend_call(function, locations, scope)
          contexts = locations.map { |id, _dispatch, cached, *parts| context(id, function, cached, parts) }
          contexts.each { |context| context.explaining = explaining }

          [answers(key, contexts, stop_at_first, call), contexts.count(&:take_cache_write).positive?]
        end

        # Repeats a call that runs in Bunraku, up to its `cached_file_data` of this path. Gives that value in Marshal's
        # form, or nil if it is more than data or may differ for another node.
        def file_data(function, key, location, path)
          _id, _dispatch, cached, handle, *parts = location
          context = Puppet::LookupContext.new(handle, function, *parts)
          context.cache_all(cached)
          context.last_file = path
          read = catch(:file_data) do
            answer { backend_call(function, [location], 0).call(key, 0, context) }
            nil
          end
          Wire.dump(read.data) if read&.options && data?(read.data, 0)
        end

        private

        def context(id, function, cached, parts)
          handle, *rest = parts
          context = @contexts[id] ||= Puppet::LookupContext.new(handle, function, *rest)
          context.cache_all(cached) unless cached.empty?
          context
        end

        # Whether Bunraku's copy would act just as the value does.
        def data?(value, depth)
          case value
          when String then bare?(value) && (value.ascii_only? || value.encoding == Encoding::UTF_8)
          when Array, Hash then depth < DATA_DEPTH_LIMIT && collection_of_data?(value, depth + 1)
          when Regexp then (value.options & Regexp::NOENCODING).zero?
          else value != :undef && Wire.plain?(value)
          end
        end

        def collection_of_data?(collection, depth)
          parts = collection.is_a?(Hash) ? collection.keys + collection.values : collection
          bare?(collection.clone(freeze: false).clear) && parts.all? { |part| data?(part, depth) }
        end

        def bare?(value)
          Wire.plain?(value) && value.singleton_methods.empty?
        end

        # Calls the backend for one key at one of the locations. A `data_hash` backend has no key.
        def backend_call(function, locations, scope)
          backend = Functions.instance(*function)
          lambda do |key, place, context|
            _id, dispatch = locations[place]
            backend.run_dispatch(dispatch, Puppet::Parser::Scope[scope], [*key, context.options, context])
          end
        end

        def answers(key, contexts, stop_at_first, call)
          contexts.each_with_object([]) do |context, all|
            all << answer { call.call(key, all.size, context) }
            break all if stop_at_first && all.last
          end
        end

        def answer
          Lent.during { catch(:no_such_key) { [yield] } }
        rescue Puppet::LookupContext::NotFound
          nil
        end
      end
    end
  end
end
