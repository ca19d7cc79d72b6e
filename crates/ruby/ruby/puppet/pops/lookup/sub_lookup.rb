# frozen_string_literal: true

module Puppet
  module Pops
    module Lookup
      # For backends that follow a dotted key into a value themselves.
      module SubLookup
        SEGMENT = /\s*(?:"([^"]+)"|'([^']+)'|([^'".]+))\s*/.freeze

        # Digits without quotes are an index. The block makes the error for a key that is malformed.
        def split_key(key)
          return [key] unless key.match?(/['".]/)
          raise yield('Syntax error') unless key.match?(/\A#{SEGMENT}(\.#{SEGMENT})*\z/o)

          key.scan(SEGMENT).map do |double, single, bare|
            double || single || (bare.strip.match?(/\A[+-]?\d+\z/) ? bare.to_i : bare.strip)
          end
        end

        # Throws :no_such_key if the value has no such part.
        def sub_lookup(key, _invocation, segments, value)
          segments.reduce(value) do |whole, segment|
            is_index = segment.is_a?(Integer) && whole.is_a?(Array)
            throw :no_such_key if whole.nil? || (is_index && !segment.between?(0, whole.size - 1))
            next whole[segment] if is_index
            raise DataBinding::LookupError, "#{key} has no hash where '#{segment}' is sought" unless whole.is_a?(Hash)

            whole.fetch(segment) { throw :no_such_key }
          end
        end
      end
    end
  end
end
