# frozen_string_literal: true

require 'erb'

module Puppet
  module Parser
    # `self` in an ERB template. The variables of the scope are its instance variables.
    class TemplateWrapper
      include Util

      # The Ruby code of each template, by its text.
      COMPILED = {} # rubocop:disable Style/MutableConstant
      COMPILED_LIMIT = 5000

      def initialize(scope, file = nil)
        @__scope__ = scope
        @__file__ = file
      end

      def scope
        @__scope__
      end

      def file
        @__file__
      end

      def has_variable?(name)
        scope.include?(name.to_s)
      end

      def classes
        scope.catalog.classes
      end

      def all_tags
        scope.catalog.tags
      end

      def tags
        raise(NotImplementedError, "'tags' is gone from templates: use 'all_tags'")
      end

      def to_s
        "template[#{file || 'inline'}]"
      end
      alias inspect to_s

      def file=(name)
        @__file__ = Files.find_template(name)
        raise ParseError, "cannot find the template '#{name}'" unless @__file__
      end

      def result(text = nil, variables = scope.to_hash)
        variables.each do |name, value|
          instance_variable_set("@#{name.gsub(/\W/, '_')}", value) unless name.match?(/\A\d/)
        end
        text ||= FileSystem.read_preserve_line_endings(file)
        COMPILED.clear if COMPILED.size > COMPILED_LIMIT
        template = COMPILED[text] ||= ERB.new(text, trim_mode: '-')
        template.filename = file || 'inline template'
        template.result(fresh_binding)
      end

      private

      # It has no local variables for a template to see.
      def fresh_binding
        binding
      end
    end
  end
end
