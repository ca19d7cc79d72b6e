# frozen_string_literal: true

module Facter
  module Core
    # What both kinds of resolution share: confines, a weight and a time limit.
    class Resolvable
      attr_accessor :name, :timeout

      def initialize(name)
        @name = name
        @confines = []
      end

      def configure(options)
        @weight = options.fetch(:weight, @weight)
        @timeout = options.fetch(:timeout, @timeout)
      end

      # By facts and their allowed values, by a fact and a block, or by a block alone.
      def confine(subject = nil, &block)
        if subject.is_a?(Hash)
          subject.each do |fact, allowed|
            confine(fact) { |value| [allowed].flatten.any? { |one| allows?(one, folded(value)) } }
          end
        elsif block
          @confines << (subject ? -> { fact_satisfies?(subject, block) } : block)
        end
      end

      def has_weight(weight)
        @weight = weight
        self
      end

      def weight
        @weight || @confines.size
      end

      def on_flush(&block)
        @on_flush = block
      end

      def flush
        @on_flush&.call
      end

      # A confine that raises is one that does not hold.
      def suitable?
        @confines.all?(&:call)
      rescue StandardError => e
        Facter.debug("a confine failed: #{e.message}")
        false
      end

      def value
        timeout&.positive? ? Timeout.timeout(timeout) { resolve } : resolve
      end

      private

      def fact_satisfies?(name, condition)
        value = Facter.value(name)
        !value.nil? && condition.call(value)
      end

      def folded(value)
        value.is_a?(String) || value.is_a?(Symbol) ? value.to_s.downcase : value
      end

      # A pattern may be a range or a regular expression.
      def allows?(pattern, value)
        folded(pattern) === value # rubocop:disable Style/CaseEquality
      end
    end
  end
end
