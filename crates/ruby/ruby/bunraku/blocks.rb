# frozen_string_literal: true

module Bunraku
  # Blocks that cross to Bunraku, and lambdas that come from it. Each lasts as long as its call.
  module Blocks
    # A Puppet lambda, as a block that says truly how many parameters it has.
    class Lambda < Proc
      attr_accessor :parameter_names, :arity

      def parameter_count = parameter_names.size
      def parameters = parameter_names.map { |name| [:req, name.to_sym] }
    end

    @offered = []

    class << self
      # Yields what Bunraku needs to call the block: its number, and its count of parameters.
      def offer(block)
        return yield(nil) unless block

        @offered.push(block)
        begin
          yield [@offered.size - 1, block.arity.negative? ? -block.arity : block.arity]
        ensure
          @offered.pop
        end
      end

      def call(id, arguments) = @offered.fetch(id).call(*arguments)

      def from_lambda(id, names, arity)
        block = Lambda.new { |*arguments| Link.ask('lambda.call', id, names.size > 1 && arguments.size == 1 ? Array(arguments.first) : arguments) }
        block.parameter_names = names
        block.arity = arity
        block
      end
    end
  end
end
