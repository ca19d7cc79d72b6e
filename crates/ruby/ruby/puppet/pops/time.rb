# frozen_string_literal: true

module Puppet
  module Pops
    # Timestamps and timespans, as counts of nanoseconds.
    module Time
      NSECS_PER_SEC = 1_000_000_000

      # What both have in common.
      class TimeData
        include Comparable

        attr_reader :nsecs

        def initialize(nsecs)
          @nsecs = nsecs
        end

        def to_r
          Rational(nsecs, NSECS_PER_SEC)
        end

        def to_f
          to_r.to_f
        end

        def to_i
          nsecs / NSECS_PER_SEC
        end

        def <=>(other)
          to_r <=> other.to_r
        end

        def format(pattern, *zone)
          Parser::Scope.top.call_function('strftime', [self, pattern, *zone.compact])
        end
        alias strftime format
        def inspect
          to_s
        end

        def to_legacy_argument
          to_s
        end

        def to_bunraku
          ['text', self.class.name.split('::').last, to_s]
        end
      end

      # A moment.
      class Timestamp < TimeData
        def self.from_time(time)
          new((time.to_r * NSECS_PER_SEC).to_i)
        end

        def self.from_text(text)
          from_time(::Time.parse(text))
        end

        def self.now
          from_time(::Time.now)
        end

        def to_time
          ::Time.at(to_r).utc
        end

        def to_s
          to_time.strftime('%FT%T.%N UTC')
        end
      end

      # A length of time.
      class Timespan < TimeData
        UNITS = [86_400, 3600, 60, 1].freeze

        def self.from_text(text)
          seconds = text.scan(/[\d.]+/).zip(UNITS).sum { |count, unit| count.to_r * unit }
          new((seconds * NSECS_PER_SEC).to_i * (text.start_with?('-') ? -1 : 1))
        end

        def total_seconds
          to_i
        end

        def to_s
          seconds, fraction = nsecs.abs.divmod(NSECS_PER_SEC)
          clock = ::Time.at(seconds).utc.strftime('%T')
          sign = nsecs.negative? ? '-' : ''
          digits = fraction.to_s.rjust(9, '0').sub(/(?<=.)0+\z/, '')
          "#{sign}#{seconds / UNITS.first}-#{clock}.#{digits}"
        end
      end
    end
  end
end
