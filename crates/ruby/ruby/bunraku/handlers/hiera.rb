# frozen_string_literal: true

require 'bunraku/handlers/functions'

module Bunraku
  module Handlers
    # Asks a backend about all the locations of a level, in one request.
    module Hiera
      @contexts = {}
      Process.at_end_of_work { @contexts.clear }

      class << self
        # Each location is `[id, dispatch]`, followed the first time by what its context is made of.
        #
        # The reply has the answers, each `[value]` or nil, and whether a context's cache was written to.
        def ask(function, key, locations, scope, flags)
          stop_at_first, explaining = flags
          call = backend_call(function, locations, scope)
          contexts = locations.map { |id, _dispatch, *parts| context(id, function, parts) }
          contexts.each { |context| context.explaining = explaining }

          [answers(key, contexts, stop_at_first, call), contexts.count(&:take_cache_write).positive?]
        end

        private

        def context(id, function, parts)
          handle, *rest = parts
          @contexts[id] ||= Puppet::LookupContext.new(handle, function, *rest)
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
