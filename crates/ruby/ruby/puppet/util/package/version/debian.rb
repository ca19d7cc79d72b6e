# frozen_string_literal: true

require 'puppet/util/package'
require 'puppet/util/package/version'

module Puppet
  module Util
    module Package
      module Version
        # `[EPOCH:]UPSTREAM[-REVISION]`, in dpkg's order.
        class Debian < Keyed
          FORM = /\A(?:(\d+):)?([A-Za-z0-9.+~-]+?)(?:-([A-Za-z0-9.+~]*))?\z/.freeze
          # What a part that has ended counts as, beside one that goes on.
          NOTHING = [[0], 0].freeze

          def self.key_of(text)
            epoch, upstream, revision = FORM.match(text)&.captures
            [epoch.to_i, runs(upstream), runs(revision.to_s)] if upstream
          end

          # Pairs of other characters and a number.
          def self.runs(part)
            pairs = part.scan(/(\D*)(\d*)/).map do |others, digits|
              [[*others.chars.map { |character| weight(character) }, 0], digits.to_i]
            end
            pairs.pop while pairs.size > 1 && pairs.last == NOTHING
            pairs << NOTHING
          end

          # A tilde comes before the end, and letters before other signs.
          def self.weight(character)
            return -1 if character == '~'

            character.match?(/[A-Za-z]/) ? character.ord : character.ord + 256
          end
          private_class_method :runs, :weight
        end
      end
    end
  end
end
