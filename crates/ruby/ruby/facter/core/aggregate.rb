# frozen_string_literal: true

require 'facter/core/resolvable'

module Facter
  module Core
    # A resolution that is put together from chunks.
    class Aggregate < Resolvable
      def initialize(name)
        super
        @chunks = {}
      end

      def chunk(name, options = {}, &block)
        raise ArgumentError, "the chunk #{name} needs a block" unless block

        @chunks[name] = [Array(options[:require]), block]
      end

      def aggregate(&block)
        @aggregate = block
      end

      private

      def resolve
        results = {}
        @chunks.each_key { |name| evaluate(name, results, []) }
        @aggregate ? @aggregate.call(results) : results.values.reduce { |whole, part| merge(whole, part) }
      end

      def evaluate(name, results, waiting)
        raise ArgumentError, "the chunks #{waiting.join(', ')} require each other" if waiting.include?(name)

        results.fetch(name) do
          required, block = @chunks.fetch(name)
          results[name] = block.call(*required.map { |other| evaluate(other, results, [*waiting, name]) })
        end
      end

      def merge(first, second)
        return first || second if first.nil? || second.nil?
        return first + second if [first, second].all?(Array)
        return first.merge(second) { |_, one, other| merge(one, other) } if [first, second].all?(Hash)

        raise ArgumentError, "chunks of #{first.class} and #{second.class} cannot be merged; give an aggregate block"
      end
    end
  end
end
