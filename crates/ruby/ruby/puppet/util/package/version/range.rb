# frozen_string_literal: true

require 'puppet/util/package'
require 'puppet/util/package/version'

module Puppet
  module Util
    module Package
      module Version
        # `1.0`, `>=1.0` or `>1.0 <2.0`.
        class Range
          class ValidationFailure < ArgumentError; end

          # One bound.
          Simple = Struct.new(:operator, :version) do
            def include?(other)
              other.public_send(operator.empty? ? '==' : operator, version)
            end

            def to_s
              "#{operator}#{version}"
            end
            alias_method :to_gem_version, :to_s
          end

          class Eq < Simple; end

          MinMax = Struct.new(:lower, :upper) do
            def include?(other)
              lower.include?(other) && upper.include?(other)
            end

            def to_s
              "#{lower} #{upper}"
            end

            def to_gem_version
              "#{lower}, #{upper}"
            end
          end

          def self.parse(text, version_class)
            bounds = text.is_a?(String) ? text.split.map { |word| bound(word, version_class) } : []
            raise ValidationFailure, "#{text.inspect} is not a range" unless bounds.size.between?(1, 2)

            bounds.size == 1 ? bounds.first : MinMax.new(*bounds)
          end

          # Nothing if the text is no range, or is one version.
          def self.between(text, version_class)
            range = parse(text, version_class)
            range unless range.is_a?(Eq)
          rescue ValidationFailure, Keyed::ValidationFailure
            nil
          end

          # The versions among these texts that a range holds, in order.
          def self.select(range, texts, version_class)
            texts.filter_map do |text|
              version = version_class.parse(text)
              version if range.include?(version)
            rescue Keyed::ValidationFailure
              nil
            end.sort
          end

          def self.bound(word, version_class)
            operator, version = word.match(/\A([<>]=?|)([^<>=].*)/)&.captures
            raise ValidationFailure, "'#{word}' is not a bound of a range" unless version

            (operator.empty? ? Eq : Simple).new(operator, version_class.parse(version))
          end
          private_class_method :bound
        end
      end
    end
  end
end
