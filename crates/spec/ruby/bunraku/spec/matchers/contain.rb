# frozen_string_literal: true

module Bunraku
  module Spec
    # Our own forms of rspec-puppet's matchers.
    module Matchers
      @type_names = {}

      # `Apache::Vhost` for `apache__vhost`.
      def self.type_name(written)
        @type_names[written] ||= written.split('__').map(&:capitalize).join('::')
      end

      # What the matchers of catalogs share. Their subject is a catalog, or a lambda that gives one.
      module OfCatalog
        def failure_message_when_negated
          "expected that the catalogue would not #{description}"
        end

        def supports_block_expectations?
          true
        end

        def supports_value_expectations?
          true
        end

        private

        def catalog_of(subject)
          subject.is_a?(Puppet::Resource::Catalog) ? subject : subject.call
        end

        def finished_catalog_of(subject)
          catalog = catalog_of(subject)
          catalog.is_a?(Catalog) ? catalog : Lacks.refuse("'#{description}' for the catalogue of a function")
        end
      end

      # `contain_file('/x').with(…).that_requires(…)`.
      class Contain
        include OfCatalog

        # Each with the question that the catalog is asked, and whether the other resource stands first in it.
        RELATIONSHIPS = {
          that_comes_before: [:precedes?, false], that_requires: [:precedes?, true],
          that_notifies: [:notifies?, false], that_subscribes_to: [:notifies?, true]
        }.freeze

        def initialize(type, title)
          @type = type
          @title = title
          @parameters = []
          @relationships = []
        end

        def with(parameters = nil)
          parameters.to_a.each { |name, value| add(name, value, true) }
          self
        end

        def only_with(parameters)
          @count = @count.to_i + parameters.compact.size
          with(parameters)
        end

        # Takes names, or a hash.
        def without(parameters = nil, *)
          Array(parameters).each { |name, value| add(name, value, false) }
          self
        end

        RELATIONSHIPS.each_key do |kind|
          define_method(kind) do |others|
            Array(others).each { |other| @relationships << [kind, other] }
            self
          end
        end

        # `with_NAME`, `only_with_NAME` and `without_NAME`.
        def method_missing(method, value = nil, *)
          word, name = method.match(/\A(with|without|only_with)_(.+)/)&.captures
          return super unless word

          @count = @count.to_i + 1 if word == 'only_with'
          add(name, value, word != 'without')
          self
        end

        def respond_to_missing?(method, _private = false)
          method.start_with?('with_', 'without_', 'only_with_')
        end

        def matches?(subject)
          @catalog = @relationships.empty? ? catalog_of(subject) : finished_catalog_of(subject)
          @resource = @catalog.resource(@type, @title)
          return false unless @resource

          Coverage.instance.cover!(@resource)
          @values = values_of(@resource)
          @wrong_parameters = @parameters.reject { |parameter| parameter.holds?(@values[parameter.name]) }
          @wrong_relationships = @relationships.reject { |kind, other| related?(kind, other) }
          @wrong_parameters.empty? && @wrong_relationships.empty? && count_holds?
        end

        def description
          parts = [("exactly #{@count} parameters" if @count), *@parameters.map(&:to_s)].compact
          ["contain #{@type}[#{@title}]", ("with #{parts.join(', ')}" if parts.any?), *phrases(@relationships)]
            .compact.join(' ')
        end

        def failure_message
          heading = "expected that the catalogue would contain #{@type}[#{@title}]"
          return [heading, *Explanation.of_missing(@catalog, @type, @title.to_s)].join("\n") unless @resource

          faults = @wrong_parameters.map { |parameter| Explanation.of_parameter(parameter, @values) }
          faults.concat(@wrong_relationships.map { |pair| Explanation.of_relationship(@catalog, *pair) })
          faults << "with exactly #{@count} parameters, but it has #{@values.keys.join(', ')}" unless count_holds?
          [heading, *faults.map { |fault| fault.gsub(/^/, '  ') }, *Explanation.of_place(@resource)].join("\n")
        end

        def failure_message_when_negated
          [super, *Explanation.of_place(@resource)].join("\n")
        end

        private

        def add(name, value, is_wanted)
          @parameters << Parameter.new(name.to_sym, value, is_wanted)
        end

        def phrases(relationships)
          relationships.map { |kind, other| "#{kind.to_s.tr('_', ' ')} #{other}" }
        end

        def count_holds?
          @count.nil? || @values.size == @count
        end

        # The namevar counts only if the example names it.
        def values_of(resource)
          values = resource.to_hash
          resource.sensitive_parameters.each do |name|
            values[name] = Puppet::Pops::Types::PSensitiveType::Sensitive.new(values[name])
          end
          namevar = resource.respond_to?(:namevar) ? resource.namevar : resource.key_attributes.first
          values.delete(namevar) if @parameters.none? { |parameter| parameter.is_wanted && parameter.name == namevar }
          values
        end

        def related?(kind, reference)
          question, is_reversed = RELATIONSHIPS[kind]
          pair = [@resource, @catalog.by_any_name(reference.to_s)]
          @catalog.public_send(question, *(is_reversed ? pair.reverse : pair))
        end
      end
    end
  end
end
