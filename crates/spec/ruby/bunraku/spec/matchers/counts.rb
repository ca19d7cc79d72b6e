# frozen_string_literal: true

module Bunraku
  module Spec
    module Matchers
      # `have_resource_count` and its like. Without a type, it counts all but classes and nodes.
      class Count
        include OfCatalog

        ALWAYS_THERE = [%w[Class main], %w[Class Settings], %w[Stage main]].freeze

        def initialize(type, count)
          @type = type && Matchers.type_name(type)
          @count = count.to_i
        end

        def matches?(subject)
          @found = (catalog_of(subject).resource_keys - ALWAYS_THERE).select do |type, _|
            @type ? type == @type : !%w[Class Node].include?(type)
          end
          @found.size == @count
        end

        def description
          "contain exactly #{@count} #{"#{@type} " if @type}resource#{'s' unless @count == 1}"
        end

        def failure_message
          listing = Explanation.listing(@found.map { |type, title| "#{type}[#{title}]" })
          ["expected that the catalogue would #{description} but it contains #{@found.size}", *listing].join("\n")
        end
      end

      # `have_unique_values_for_all('user', 'uid')`.
      class UniqueValues
        include OfCatalog

        def initialize(type, attribute)
          @type = type.capitalize
          @attribute = attribute.to_sym
        end

        def matches?(subject)
          of_type = catalog_of(subject).resources.select { |resource| resource.type == @type }
          @alike = of_type.group_by { |resource| resource[@attribute] }.values.reject { |group| group.size == 1 }
          @alike.empty?
        end

        def description
          "have unique attribute values for #{@type}[#{@attribute}]"
        end

        def failure_message
          groups = @alike.map { |group| "  #{group.join(' and ')} have the same" }
          ["expected that the catalogue would #{description}", *groups].join("\n")
        end
      end
    end
  end
end
