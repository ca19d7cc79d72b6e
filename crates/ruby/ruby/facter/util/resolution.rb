# frozen_string_literal: true

require 'facter/core/execution'
require 'facter/core/resolvable'

module Facter
  module Util
    # One way to get a fact's value: a block, a command or a constant.
    class Resolution < Core::Resolvable
      %i[exec which with_env absolute_path? expand_command search_paths].each do |name|
        define_singleton_method(name) { |*arguments, &block| Core::Execution.public_send(name, *arguments, &block) }
      end

      attr_accessor :code

      def configure(options)
        super
        @code = -> { options[:value] } if options.key?(:value)
      end

      def setcode(command = nil, &block)
        raise ArgumentError, 'setcode needs a command or a block' unless command || block

        @code = command ? -> { output_of(command) } : block
      end

      private

      def resolve
        @code&.call
      end

      def output_of(command)
        output = Core::Execution.exec(command)
        output unless output&.empty?
      end
    end
  end
end
