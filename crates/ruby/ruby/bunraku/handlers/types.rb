# frozen_string_literal: true

module Bunraku
  module Handlers
    # What the compiler must know of a resource type.
    module Types
      # Titles on which a pattern's code is tried.
      PROBES = ['Ab c', '/a/b/', ' 010 '].freeze

      class << self
        # Gives the schema, and the files that it follows from if it follows from nothing else.
        def schema(name, watches)
          return [describe(name), nil] unless watches

          require 'bunraku/load_watch'
          require 'puppet/type'
          schema = nil
          files = LoadWatch.files_loaded_by { schema = describe(name) }
          [schema, files]
        end

        # For the parameters of each resource, why every agent would refuse them, or nil.
        def refusals(name, resources)
          require 'bunraku/certain_validation'
          validation = CertainValidation.new(Puppet::Type.type(name))
          resources.map { |parameters| validation.refusal(parameters) }
        end

        private

        def describe(name)
          type = Puppet::Type.type(name)
          raise Puppet::Error, "its file does not define the resource type '#{name}'" unless type

          # A module's provider may add attributes to a built-in type.
          type.provider_hash if type.native?
          attributes = type.allattrs.map do |attribute|
            is_property = type.validproperty?(attribute) ? true : false
            [attribute.to_s, is_property, type.key_attributes.include?(attribute)]
          end
          { 'attributes' => attributes, 'isomorphic' => type.isomorphic?, 'title_patterns' => title_patterns(type) }
        end

        # Bunraku matches titles itself, so a pattern's code for a capture must give the capture back.
        def title_patterns(type)
          (type.title_patterns || []).map do |pattern, fields|
            names = fields.map do |name, code|
              next name.to_s if code.nil? || PROBES.all? { |probe| code.call(probe).to_s == probe }

              raise Puppet::Error, "its title pattern changes '#{name}' with Ruby code, which is not supported"
            end
            [pattern, names]
          end
        end
      end
    end
  end
end
