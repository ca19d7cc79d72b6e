# frozen_string_literal: true

require 'bunraku/lent'

module Bunraku
  # Blocks that cross to Bunraku, and lambdas that come from it. Each lasts as long as its call.
  module Blocks
    # A Puppet lambda as a Ruby block, which reports the lambda's parameters in place of its own.
    class Lambda < Proc
      attr_accessor :parameter_names, :arity

      def parameter_count
        parameter_names.size
      end

      def parameters
        parameter_names.map { |name| [:req, name.to_sym] }
      end
    end

    @offered = []

    class << self
      # Yields what Bunraku needs to call the block: its number, and its count of parameters.
      def offer(block)
        return yield(nil) unless block

        @offered.push(block)
        begin
          yield [@offered.size - 1, block.arity.abs]
        ensure
          @offered.pop
        end
      end

      def call(id, arguments)
        @offered.fetch(id).call(*arguments)
      end

      def from_lambda(id, names, arity)
        block = Lambda.new do |*arguments|
          # As in a Ruby block, one array is spread over several parameters.
          arguments = Array(arguments.first) if names.size > 1 && arguments.size == 1
          Lent.take(*Link.ask('lambda.call', id, Lent.returned(arguments)))
        end
        block.parameter_names = names
        block.arity = arity
        block
      end
    end
  end
end
