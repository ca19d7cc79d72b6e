# frozen_string_literal: true

require 'bunraku/handlers/functions'

module Bunraku
  module Handlers
    # Asks a backend about all the locations of a level, in one request.
    module Hiera
      # What a backend may ask while it answers a key that the compile has not asked for yet.
      HARMLESS_QUESTIONS = %w[source version setting].freeze

      @contexts = {}
      # For such keys each context has a double, so that what they do to a cache does not reach the real one.
      @doubles = {}.compare_by_identity
      Process.at_end_of_work { [@contexts, @doubles].each(&:clear) }

      class << self
        # Each location is `[id, dispatch]`, followed the first time by what its context is made of.
        #
        # The reply starts with the first key's answers, each `[value]` or nil, and whether any may have come from a
        # context's cache. The answers for each further key follow, or nil if that key needs a request of its own.
        def ask(function, keys, locations, scope, flags)
          stop_at_first, explaining = flags
          call = backend_call(function, locations, scope)
          contexts = locations.map { |id, _dispatch, *parts| context(id, function, parts) }
          contexts.each { |context| context.explaining = explaining }

          first_key, *further_keys = keys
          first = answers(first_key, contexts, stop_at_first, call)
          used_cache = contexts.count(&:take_cache_hit).positive?
          further = further_keys.map { |key| ahead(contexts) { |doubles| answers(key, doubles, stop_at_first, call) } }
          [first, used_cache, *further]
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

        # Answers a key ahead of its turn. Gives nil if the block fails, logs or asks the compile anything. That ends it
        # with `throw`, which a plugin cannot rescue.
        def ahead(contexts)
          needs_compile = false
          Link.listener = lambda do |question|
            needs_compile ||= !HARMLESS_QUESTIONS.include?(question)
            throw :needs_compile if needs_compile
          end
          doubles = contexts.map { |context| @doubles[context] ||= context.without_cache }
          all = catch(:needs_compile) { yield(doubles) }
          all if !needs_compile && Wire.plain?(all)
        rescue StandardError, ScriptError
          nil
        ensure
          Link.listener = nil
          @doubles.clear unless all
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
