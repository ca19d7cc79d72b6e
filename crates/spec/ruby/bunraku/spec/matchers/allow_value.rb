# frozen_string_literal: true

module Bunraku
  module Spec
    module Matchers
      # `allow_values(…)`: a type alias takes every one of them.
      class AllowValue
        def initialize(values)
          @values = values
        end

        def matches?(compile)
          @refusals = @values.filter_map do |value|
            compile.call(value)
            nil
          rescue Puppet::Error => e
            "  #{value.inspect}: #{e.message[/assert_type\(\): (.*) \(line: /m, 1] || e.message}"
          end
          @refusals.empty?
        end

        def description
          "match value#{'s' unless @values.size == 1} #{@values.map(&:inspect).join(', ')}"
        end

        def failure_message
          ["expected that the type alias would #{description}", *@refusals].join("\n")
        end

        def failure_message_when_negated
          "expected that the type alias would not #{description} but it does"
        end

        def supports_block_expectations?
          true
        end
      end
    end
  end
end
