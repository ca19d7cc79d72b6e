# frozen_string_literal: true

require 'bunraku/handlers/functions'

module Bunraku
  module Handlers
    # Asks a backend about all the locations of a level, in one request.
    module Hiera
      # What a backend may ask while it answers a key that the compile has not asked for yet.
      HARMLESS_QUESTIONS = %w[source version setting].freeze

      @contexts = {}
      # For such keys, by the real context. What they do to a cache must not reach that of the real one.
      @doubles = {}.compare_by_identity
      Process.at_end_of_work { [@contexts, @doubles].each(&:clear) }

      class << self
        # Each location is `[id, dispatch]`, followed the first time by what its context is made of.
        # For the first key it gives the answers, each `[value]` or nil, and whether any may have come from a context's
        # cache. The answers for each further key follow, or nil if that key needs a request of its own.
        def ask(function, keys, locations, scope, flags)
          stop_at_first, explaining = flags
          backend = Functions.instance(*function)
          contexts = locations.map { |id, _, *parts| @contexts[id] ||= Puppet::LookupContext.new(parts[0], function, *parts[1..]) }
          contexts.each { |context| context.explaining = explaining }
          call = ->(key, place, context) { backend.run_dispatch(locations[place][1], Puppet::Parser::Scope[scope], [*key, context.options, context]) }
          reply = [answers(keys.shift, contexts, stop_at_first, call), contexts.count(&:take_cache_hit).positive?]
          reply.concat(keys.map { |key| ahead(contexts) { |doubles| answers(key, doubles, stop_at_first, call) } })
        end

        private

        def answers(key, contexts, stop_at_first, call)
          contexts.each_with_object([]) do |context, all|
            all << answer { call.call(key, all.size, context) }
            break all if stop_at_first && all.last
          end
        end

        # Nothing if the block fails, logs or asks the compile. A plugin can't rescue a `throw`.
        def ahead(contexts)
          needs_compile = false
          Link.listener = lambda do |question|
            needs_compile ||= !HARMLESS_QUESTIONS.include?(question)
            throw :needs_compile if needs_compile
          end
          all = catch(:needs_compile) { yield(contexts.map { |context| @doubles[context] ||= context.without_cache }) }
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
