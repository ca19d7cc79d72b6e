# frozen_string_literal: true

require 'puppet/util/package'
require 'puppet/util/package/version'

module Puppet
  module Util
    module Package
      module Version
        # `[EPOCH:]VERSION[-RELEASE]`, in rpm's order.
        class Rpm < Keyed
          FORM = /\A(?:(\d+):)?([^-\s]+)(?:-(\S+))?\z/.freeze
          RANKS = { tilde: 0, end: 1, caret: 2, letters: 3, digits: 4 }.freeze

          def self.key_of(text)
            epoch, version, release = FORM.match(text)&.captures
            [epoch.to_i, segments(version), segments(release.to_s)] if version
          end

          def self.segments(part)
            ranked = part.scan(/[~^]|[A-Za-z]+|\d+/).map do |segment|
              case segment
              when '~' then [RANKS[:tilde]]
              when '^' then [RANKS[:caret]]
              when /\d/ then [RANKS[:digits], segment.to_i]
              else [RANKS[:letters], segment]
              end
            end
            ranked << [RANKS[:end]]
          end
        end
      end
    end
  end
end
