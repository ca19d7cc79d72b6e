# frozen_string_literal: true

require 'puppet/util/package'
require 'puppet/util/package/version'

module Puppet
  module Util
    module Package
      module Version
        # In the order of PEP 440.
        class Pip < Keyed
          FORM = /
            \Av?(?:(?<epoch>\d+)!)?(?<release>\d+(?:\.\d+)*)
            (?:[-_.]?(?<stage>alpha|a|beta|b|preview|pre|rc|c)[-_.]?(?<pre>\d*))?
            (?:-(?<post>\d+)|[-_.]?(?:post|rev|r)[-_.]?(?<post>\d*))?
            (?:[-_.]?dev[-_.]?(?<dev>\d*))?
            (?:\+(?<local>[a-z0-9]+(?:[-_.][a-z0-9]+)*))?\z
          /x.freeze
          STAGES = { 'a' => 1, 'b' => 2, 'c' => 3, 'p' => 3, 'r' => 3 }.freeze
          FINAL = 4

          def self.key_of(text)
            parts = FORM.match(text.strip.downcase)
            return unless parts

            release = parts[:release].sub(/(\.0+)+\z/, '').split('.').map(&:to_i)
            development = parts[:dev]&.to_i || Float::INFINITY
            [parts[:epoch].to_i, release, stage(parts), parts[:post]&.to_i || -1, development, local(parts)]
          end

          # `1.0.dev1` comes before `1.0a1`.
          def self.stage(parts)
            return [STAGES[parts[:stage][0]], parts[:pre].to_i] if parts[:stage]

            parts[:dev] && !parts[:post] ? [0] : [FINAL]
          end

          def self.local(parts)
            parts[:local].to_s.split(/[-_.]/).map { |part| part.match?(/\A\d+\z/) ? [1, part.to_i] : [0, part] }
          end
          private_class_method :stage, :local
        end
      end
    end
  end
end
