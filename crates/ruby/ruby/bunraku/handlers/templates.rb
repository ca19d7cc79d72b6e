# frozen_string_literal: true

require 'bunraku/handlers/functions'

module Bunraku
  module Handlers
    # Renders the ERB templates that Bunraku does not render itself.
    module Templates
      # Gives the text, and the variables that the template changed in place.
      def self.render(file, text, scope, variables)
        before = variables.transform_values { |value| Wire.dump(value) }
        result = Puppet::Parser::TemplateWrapper.new(Puppet::Parser::Scope[scope], file).result(text, variables)
        [result, variables.reject { |name, value| Wire.dump(value) == before[name] }]
      end
    end
  end
end
