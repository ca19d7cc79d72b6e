# frozen_string_literal: true

module Bunraku
  # The order of the run as it was planned, to be read. Each container is two vertices, its start and its end.
  class RelationshipGraph
    # One end of a container. The name of its type is Puppet's.
    Boundary = Struct.new(:container, :side) do
      def type
        :whit
      end

      def name
        "#{side} of #{container.ref}"
      end

      def ref
        "Whit[#{name}]"
      end
      alias_method :title, :name
      alias_method :to_s, :ref
    end

    attr_reader :vertices, :edges

    def initialize(catalog)
      resources = catalog.resources
      planned = Link.ask('catalog.relationships')
      @vertices = planned.map { |index, side, _| side ? Boundary.new(resources[index], side) : resources[index] }
      @edges = planned.zip(@vertices).flat_map do |(_, _, successors), source|
        successors.map do |target, refreshes|
          label = refreshes ? { event: :ALL_EVENTS, callback: :refresh } : {}
          Puppet::Relationship.new(source, @vertices[target], label)
        end
      end
    end

    def adjacent(vertex, options = {})
      near, far = options[:direction] == :in ? %i[target source] : %i[source target]
      @by_end ||= {}
      @by_end[near] ||= edges.group_by { |edge| edge.public_send(near).ref }
      found = @by_end[near].fetch(vertex.ref, [])
      options[:type] == :edges ? found : found.map(&far).uniq
    end

    def edge?(source, target)
      adjacent(source).any? { |vertex| vertex.ref == target.ref }
    end

    def direct_dependents_of(vertex)
      adjacent(vertex, direction: :out)
    end

    def direct_dependencies_of(vertex)
      adjacent(vertex, direction: :in)
    end

    def dependents(vertex)
      reachable(vertex, :out)
    end

    def dependencies(vertex)
      reachable(vertex, :in)
    end

    private

    def reachable(start, direction)
      found = {}
      waiting = [start]
      while (vertex = waiting.shift)
        adjacent(vertex, direction: direction).each do |other|
          waiting << other unless found.key?(other.ref)
          found[other.ref] = other
        end
      end
      found.values
    end
  end
end
