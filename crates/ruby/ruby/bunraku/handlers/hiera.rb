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
        # Gives the answers, each `[value]` or nil, and whether any may have come from a context's cache.
        def ask(function, key, locations, scope, flags)
          stop_at_first, explaining = flags
          backend = Functions.instance(*function)
          contexts = locations.map { |id, _, *parts| @contexts[id] ||= Puppet::LookupContext.new(parts[0], function, *parts[1..]) }
          all = contexts.zip(locations).each_with_object([]) do |(context, (_, dispatch)), answers|
            context.explaining = explaining
            answers << answer { backend.run_dispatch(dispatch, Puppet::Parser::Scope[scope], [*key, context.options, context]) }
            break answers if stop_at_first && answers.last
          end
          [all, contexts.count(&:take_cache_hit).positive?]
        end

        private

        def answer
          Lent.during { catch(:no_such_key) { [yield] } }
        rescue Puppet::LookupContext::NotFound
          nil
        end
      end
    end
  end
end
