# frozen_string_literal: true

module Bunraku
  module Spec
    module Matchers
      # What an example expects of one parameter. With `is_wanted` false, it must be anything else.
      Parameter = Struct.new(:name, :expected, :is_wanted) do
        # Without a value, both `with` and `without` ask that it is not set.
        def holds?(actual)
          return actual.nil? if expected.nil?

          fits?(expected, comparable(actual))
        end

        def comparable(actual)
          is_secret = actual.is_a?(Puppet::Pops::Types::PSensitiveType::Sensitive)
          actual = RSpec::Puppet::Sensitive.new(actual.unwrap) if is_secret
          expected.is_a?(Array) && !actual.is_a?(Array) ? [actual] : actual
        end

        def to_s
          return "#{name} undefined" if expected.nil?
          return "#{name} that a block #{is_wanted ? 'accepts' : 'refuses'}" if expected.is_a?(Proc)
          return "#{name} #{'not ' unless is_wanted}as supplied" if name == :content && expected.is_a?(String)

          "#{name} #{is_wanted ? '=' : '!'}#{expected.is_a?(Regexp) ? '~' : '>'} #{expected.inspect}"
        end

        private

        # A parameter that is not set fits no value, and not even `without` one.
        def fits?(wanted, actual)
          return wanted.call(actual) == is_wanted if wanted.is_a?(Proc)
          return false if actual.nil? && !wanted.nil?

          case wanted
          when Regexp then wanted.match?(actual.to_s) == is_wanted
          when Hash then parts_fit?(wanted, actual, wanted.keys)
          when Array then parts_fit?(wanted, actual, wanted.each_index)
          when RSpec::Puppet::Sensitive then wanted == actual
          else (wanted.to_s == actual.to_s) == is_wanted
          end
        end

        def parts_fit?(wanted, actual, keys)
          actual.instance_of?(wanted.class) == is_wanted && (wanted.size == actual.size) == is_wanted &&
            keys.all? { |key| fits?(wanted[key], actual[key]) }
        end
      end
    end
  end
end
