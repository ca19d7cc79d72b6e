# frozen_string_literal: true

module Bunraku
  module Spec
    # A catalog that stays in Bunraku. Each resource comes over when it is first asked for.
    class Catalog
      include Puppet::Resource::Catalog
      include Enumerable

      Edge = Struct.new(:source, :target)

      attr_reader :name

      def initialize(number, name)
        @number = number
        @name = name
        @found = {}
        @by_index = {}
      end

      def number
        @number or Lacks.refuse("a catalog that outlasts #{Compiles::KEPT} later ones")
      end

      def give_up_number
        number.tap { @number = nil }
      end

      def ask(question, *arguments)
        Server.ask(question, number, *arguments)
      end

      # By its title or an alias. Without a title, `type` is a whole reference.
      def resource(type, title = nil)
        type, title = Puppet::Resource.type_and_title(type) if title.nil?
        found = by_any_name(type, title)
        found if found&.titled?(title.to_s)
      end

      # By its namevar too, as a relationship may name it.
      def by_any_name(type, title = nil)
        type, title = Puppet::Resource.type_and_title(type) if title.nil?
        @found.fetch([type, title]) do |key|
          fields = ask('find', type.to_s, title.to_s)
          @found[key] = fields && adopt(fields)
        end
      end

      def adopt(fields)
        @by_index[fields['index']] ||= Resource.new(self, fields)
      end

      # The type and title of each resource.
      def resource_keys
        @resource_keys ||= ask('references')
      end

      def resource_refs
        resource_keys.map { |type, title| "#{type}[#{title}]" }
      end

      def resources
        Array.new(resource_keys.size) { |index| @by_index[index] || adopt(ask('resource', index)) }
      end
      alias vertices resources

      def each(&block)
        resources.each(&block)
      end

      def size
        resource_keys.size
      end

      %w[classes tags edge_indexes version].each do |part|
        define_method(part) { (@outline ||= ask('outline'))[part] }
      end

      def tagged?(*wanted)
        wanted.flatten.any? { |tag| tags.include?(tag.to_s.downcase) }
      end

      # Containment.
      def edges
        all = resources
        edge_indexes.map { |outer, inner| Edge.new(all[outer], all[inner]) }
      end

      def edge?(source, target)
        edge_indexes.include?([source&.index, target&.index])
      end

      def container_of(resource)
        edges.find { |edge| edge.target.equal?(resource) }&.source
      end

      def environment
        Puppet::Node::Environment.current.to_s
      end

      # The catalog as an agent has it. Raises what an agent would refuse.
      def to_ral
        @to_ral ||= Validation.new(self)
      end

      def precedes?(first, second)
        related?('precedes', first, second)
      end

      def notifies?(first, second)
        related?('notifies', first, second)
      end

      def inspect
        "#<catalog of #{name}>"
      end
      alias to_s inspect

      def method_missing(name, *)
        Lacks.refuse("the method '#{name}' of a catalog")
      end

      def respond_to_missing?(*)
        false
      end

      private

      # The autorequires of Ruby types cost time, and can only turn a no into a yes.
      def related?(question, first, second)
        return false unless first && second
        return true if ask(question, first.index, second.index)

        @related ||= @to_ral || Validation.new(self, lenient: true)
        ask(question, first.index, second.index)
      end
    end
  end
end
