# frozen_string_literal: true

module Bunraku
  # Plugins put debug messages together in their inner loops, which can cost more than the work. If nobody reads them,
  # those that only spell out local variables are left out as the file loads.
  module UnreadMessages
    CALL = /\APuppet\.debug[( ]"(?:[^"\\#]|\#\{\w+\})*"\)?\z/

    class << self
      # As Kernel#load.
      def load(file)
        source = Link.debugs ? '' : File.read(file, encoding: 'bom|utf-8')
        rest = without_them(source) if source.valid_encoding? && source.include?('Puppet.debug')
        rest ? RubyVM::InstructionSequence.compile(rest, file, File.realpath(file)).eval : Kernel.load(file)
      end

      private

      # The source without such calls, or nil if it has none. Every line keeps its number.
      def without_them(source)
        lines = source.lines
        calls = nodes(RubyVM::AbstractSyntaxTree.parse(source)).select { |node| message?(node, lines) }
        calls.each { |node| lines[node.first_lineno - 1] = blanked(lines[node.first_lineno - 1], node) }
        lines.join unless calls.empty?
      rescue SyntaxError
        nil
      end

      def nodes(node) = [node, *node.children.grep(node.class).flat_map { |child| nodes(child) }]

      def message?(node, lines)
        return false unless node.type == :CALL && node.first_lineno == node.last_lineno

        CALL.match?(lines[node.first_lineno - 1].byteslice(node.first_column...node.last_column)) &&
          nodes(node.children.last).none? { |part| %i[VCALL CONST].include?(part.type) }
      end

      def blanked(line, node)
        before = line.byteslice(0, node.first_column)
        after = line.byteslice(node.last_column..)
        before + 'nil'.ljust(node.last_column - node.first_column) + after
      end
    end
  end
end
