# frozen_string_literal: true

require 'bunraku/handlers/functions'

module Bunraku
  module Handlers
    # Renders the ERB templates that Bunraku does not render itself.
    module Templates
      # Gives the text, and the variables whose strings the template changed in place.
      def self.render(file, text, scope, loans)
        Lent.during do
          variables = loans.transform_values { |loan| Lent.take(*loan) }
          strings = variables.select { |_, value| value.is_a?(String) }.transform_values(&:dup)
          result = Puppet::Parser::TemplateWrapper.new(Puppet::Parser::Scope[scope], file).result(text, variables)
          [result, variables.select { |name, value| strings.key?(name) && strings[name] != value }]
        end
      end
    end
  end
end
