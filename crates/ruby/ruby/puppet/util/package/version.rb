# frozen_string_literal: true

module Puppet
  module Util
    module Package
      # The versions of package managers, each in its own order, and ranges of them.
      module Version
        %w[Debian Gem Pip Range Rpm].each { |name| autoload name, "puppet/util/package/version/#{name.downcase}" }

        # A version that is compared by the `key` which its class makes of its text.
        class Keyed
          include Comparable

          class ValidationFailure < ArgumentError; end

          attr_reader :key, :to_s

          def self.parse(text)
            key = key_of(text) if text.is_a?(String)
            raise ValidationFailure, "#{text.inspect} is not a version" unless key

            new(text, key)
          end

          def self.compare(left, right)
            parse(left) <=> parse(right)
          end

          def initialize(text, key)
            @to_s = text
            @key = key
          end

          def <=>(other)
            key <=> other.key if other.instance_of?(self.class)
          end
        end
      end
    end
  end
end
