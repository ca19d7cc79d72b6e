# frozen_string_literal: true

require 'puppet/util/package'
require 'puppet/util/package/version'

module Puppet
  module Util
    module Package
      module Version
        # In the order of RubyGems.
        class Gem < Keyed
          def self.key_of(text)
            Object::Gem::Version.new(text) if Object::Gem::Version.correct?(text)
          end
        end
      end
    end
  end
end
