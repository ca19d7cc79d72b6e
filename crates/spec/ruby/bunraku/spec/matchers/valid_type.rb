# frozen_string_literal: true

module Bunraku
  module Spec
    module Matchers
      # `be_valid_type.with_properties(…)`.
      class ValidType
        # Each with the method of a type that says whether it has one.
        PARTS = { parameters: :validparameter?, properties: :validproperty?, features: :provider_feature }.freeze

        def initialize
          @wanted = Hash.new { |all, part| all[part] = [] }
          @attributes = {}
          @defaults = {}
        end

        PARTS.each_key do |part|
          define_method(:"with_#{part}") do |names|
            @wanted[part] |= Array(names)
            self
          end
        end

        def with_provider(name)
          @provider = name
          self
        end

        def with_set_attributes(attributes)
          @attributes.merge!(attributes)
          self
        end

        def with_defaults(defaults)
          @defaults.merge!(defaults)
          self
        end

        def matches?(subject)
          type, title, parameters = subject
          @faults = type ? missing_parts(type) : ['there is no such type']
          return @faults.empty? unless @faults.empty? && (@provider || @attributes.any? || @defaults.any?)

          @faults = faults_of(type.new({ name: title }.merge(parameters, @attributes)))
          @faults.empty?
        end

        def description
          'be a valid type'
        end

        def failure_message
          "Not a valid type: #{@faults.join('; ')}"
        end

        def failure_message_when_negated
          'expected that the type would not be valid'
        end

        private

        def missing_parts(type)
          @wanted.filter_map do |part, names|
            missing = names.reject { |name| type.public_send(PARTS[part], name.to_sym) }
            "Invalid #{part}: #{missing.join(',')}" if missing.any?
          end
        end

        def faults_of(resource)
          wanted = @provider ? @defaults.merge(provider: @provider) : @defaults
          wanted.filter_map do |name, value|
            "Expected #{name}: #{value} does not match: #{resource[name]}" unless resource[name].to_s == value.to_s
          end
        end
      end
    end
  end
end
