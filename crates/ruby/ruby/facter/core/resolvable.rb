# frozen_string_literal: true

module Facter
  module Core
    # What both kinds of resolution share: confines, a weight and a time limit.
    class Resolvable
      attr_reader :name
      attr_accessor :timeout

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
            confine(fact) { |value| [allowed].flatten.any? { |one| allows?(one, value) } }
          end
        elsif block
          @confines << (subject ? -> { fact_satisfies?(subject, block) } : block)
        end
      end

      def has_weight(weight)
        @weight = weight
        self
      end

      def weight = @weight || @confines.size
      def on_flush = nil

      # A confine that raises is one that does not hold.
      def suitable?
        @confines.all?(&:call)
      rescue StandardError => e
        Facter.debug("a confine failed: #{e.message}")
        false
      end

      def value = timeout&.positive? ? Timeout.timeout(timeout) { resolve } : resolve

      private

      def fact_satisfies?(name, condition)
        value = Facter.value(name)
        !value.nil? && condition.call(folded(value))
      end

      def folded(value) = value.is_a?(String) || value.is_a?(Symbol) ? value.to_s.downcase : value

      # A pattern may be a range or a regular expression.
      def allows?(pattern, value) = folded(pattern) === value # rubocop:disable Style/CaseEquality
    end
  end
end
