# frozen_string_literal: true

module Bunraku
  # Makes Ruby 3.4 and later write values as the Rubies of Puppet 8.10 do. Otherwise a file's content would depend on
  # the machine's Ruby, and on whether its template ran in process.
  module NewerRuby
    # `{"a"=>1, :b=>2}`, where they write `{"a" => 1, b: 2}`.
    module HashText
      def inspect
        open = Thread.current[:bunraku_inspected_hashes] ||= {}.compare_by_identity
        return '{...}' if open.key?(self)

        begin
          open[self] = true
          "{#{to_a.map { |key, value| "#{key.inspect}=>#{value.inspect}" }.join(', ')}}"
        ensure
          open.delete(self)
        end
      end
      alias to_s inspect
    end

    # Spreads an empty array or object over lines.
    module PrettyJson
      STRING_OR_EMPTY = /"(?:[^"\\]|\\.)*"|\[\]|\{\}/.freeze

      def pretty_generate(*, **)
        super.gsub(/^([ \t]*).*/) do |line|
          margin = Regexp.last_match(1)
          spread = { '[]' => "[\n\n#{margin}]", '{}' => "{\n#{margin}}" }
          line.gsub(STRING_OR_EMPTY) { |token| spread.fetch(token, token) }
        end
      end
    end

    # Leaves `Y` and `N` without quotes.
    module YamlLetters
      def visit_String(text) # rubocop:disable Naming/MethodName -- Psych's name
        return super unless text.instance_of?(String) && %w[Y N].include?(text)

        @emitter.scalar(text, nil, nil, true, true, Psych::Nodes::Scalar::PLAIN)
      end
    end

    # The two libraries are changed when they are loaded.
    module Require
      private

      def require(name)
        super.tap { NewerRuby.change_libraries }
      end
    end

    def self.change_libraries
      JSON.singleton_class.prepend(PrettyJson) if defined?(::JSON)
      Psych::Visitors::YAMLTree.prepend(YamlLetters) if defined?(::Psych::Visitors::YAMLTree)
    end

    Hash.prepend(HashText)
    Object.include(Require)
  end
end
