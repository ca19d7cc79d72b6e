# frozen_string_literal: true

module Bunraku
  module Spec
    # Resource types refuse values in Puppet's words and with its exceptions, which specs match on.
    module Types
      # For a resource.
      module Refusals
        def []=(name, value)
          raise Puppet::Error, "no parameter named '#{name}'" unless self.class.validattr?(name)
          raise Puppet::Error, "Got nil value for #{name}" if value.nil?

          assign_for_spec(real_attribute_name(name), value)
        end

        def validate_resource
          super
        rescue Puppet::Error, ArgumentError => e
          raise Puppet::ResourceError, "Validation of #{ref} failed: #{e.message}"
        end

        private

        def assign_for_spec(name, value)
          attribute = newattr(name)
          begin
            attribute&.value = value
          rescue Puppet::Error, ArgumentError => e
            raise Puppet::ResourceError, "Parameter #{name} failed on #{ref}: #{e.message}"
          end
        end

        def captures_of_title(title)
          patterns = self.class.title_patterns.to_a
          return super if patterns.empty? || patterns.any? { |pattern, _| pattern.match?(title) }

          raise Puppet::Error, "No set of title patterns matched the title \"#{title}\"."
        end

        def resource_from(hash)
          names = [:title, :name, *self.class.key_attributes.first(1)]
          raise Puppet::Error, 'Title or name must be provided' if names.none? { |name| hash[name] || hash[name.to_s] }

          super
        end
      end
      Puppet::Type.include(Refusals)

      # For a parameter or property.
      module Attribute
        def validate(value)
          super
        rescue ArgumentError => e
          raise Puppet::Error, e.message, e.backtrace
        rescue Puppet::Error, TypeError
          raise
        rescue StandardError => e
          Lacks.note(e)
          raise Puppet::DevError, "Validate method failed for class #{name}: #{e.message}", e.backtrace
        end

        def munge(value)
          super
        rescue Puppet::Error
          raise
        rescue StandardError => e
          Lacks.note(e)
          raise Puppet::DevError, "Munging failed for value #{value.inspect} in class #{name}: #{e.message}",
                e.backtrace
        end
      end
      Puppet::Parameter.prepend(Attribute)

      # For the values that an attribute lists.
      module ListedValues
        def validate(given)
          return if empty? || match?(given)

          names = " Valid values are #{values.join(', ')}." unless values.empty?
          patterns = " Valid values match #{regexes.join(', ')}." unless regexes.empty?
          raise ArgumentError, "Invalid value #{given.inspect}.#{names}#{patterns}"
        end
      end
      Puppet::Parameter::ValueCollection.prepend(ListedValues)

      # The node is another machine, so a provider's programs count as there.
      module Confines
        private

        def missing_file(*)
          super unless Example.current
        end
      end
      require 'puppet/provider'
      Puppet::Provider::Confines.prepend(Confines)

      # For a parameter that is true or false.
      module TrueOrFalse
        def boolean(value)
          super
        rescue Puppet::Error
          raise Puppet::Error, "Invalid value #{value.inspect}. Valid values are true, false, yes, no."
        end
      end
      Puppet::Coercion.singleton_class.prepend(TrueOrFalse)

      # `resource.autorequire` and its like, as edges to the resources of a catalog that the spec has made.
      module Edges
        %i[require subscribe before notify].each do |kind|
          define_method(:"auto#{kind}") do |within = catalog|
            raise Puppet::DevError, 'You cannot add relationships without a catalog' unless within

            others = self.class.automatic_relations[kind].flat_map { |type, block| named_in(within, type, block) }
            others.map { |other| Edges.between(self, other, kind) }
          end
        end

        def self.between(resource, other, kind)
          ends = %i[require subscribe].include?(kind) ? [other, resource] : [resource, other]
          refresh = %i[subscribe notify].include?(kind) ? { callback: :refresh, event: :ALL_EVENTS } : {}
          Puppet::Relationship.new(*ends, refresh)
        end

        private

        def named_in(within, type, block)
          return [] unless Puppet::Type.type(type)

          [instance_eval(&block)].flatten.compact.filter_map do |other|
            other.is_a?(Puppet::Type) ? other : within.resource(type, other)
          end
        end
      end
      Puppet::Type.include(Edges)

      # Puppet loads a type's providers with it, and so has the parameter `provider` from the start.
      module ProviderParameter
        def parameters
          providify if providers?
          super
        end
      end
      Puppet::Type.extend(ProviderParameter)

      # What `be_valid_type` asks.
      module Features
        def provider_feature(name)
          name if feature_methods.key?(name.to_sym)
        end
      end
      Puppet::Type.extend(Features)
    end
  end
end
