# frozen_string_literal: true

module Bunraku
  module Spec
    # A catalog as an agent has it, with an instance of its type for each resource. Bunraku judges those of native
    # types, and their own Ruby the rest.
    class Validation
      # With `lenient`, it only adds the relationships that types make, and passes over what they refuse.
      def initialize(catalog, lenient: false)
        @catalog = catalog
        @instances = {}
        verdict = catalog.ask('validate')
        raise Compiles.error(verdict['failure']) if verdict['failure'] && !lenient
        return if verdict['in_ruby'].empty?

        Context.forget_default_providers
        relations = verdict['in_ruby'].flat_map { |fields| judge(catalog.adopt(fields), lenient) }
        catalog.ask('relate', relations)
      end

      # One way round each dependency cycle.
      def cycles
        @cycles ||= @catalog.ask('cycles')
      end

      def resource(type, title = nil)
        found = @catalog.by_any_name(type, title)
        instance(found) if found
      end

      def resources
        @resources ||= @catalog.resources.map { |resource| instance(resource) }
      end
      alias vertices resources

      def resource_keys
        @catalog.resource_keys
      end

      def host_config?
        true
      end

      def environment
        @catalog.environment
      end

      def method_missing(name, *)
        Lacks.refuse("the method '#{name}' of a catalog after to_ral")
      end

      def respond_to_missing?(*)
        false
      end

      private

      # A class or a defined type stays as it is.
      def instance(resource)
        @instances[resource.index] ||= resource.builtin_type? && !resource.stage? ? build(resource) : resource
      end

      def build(resource)
        details = { parameters: resource.parameters, catalog: self, file: resource.file, line: resource.line,
                    tags: resource.tags, sensitive_parameters: resource.sensitive_parameters }
        Puppet::Resource.new(resource.type, resource.title, details).to_ral
      end

      # Gives its automatic relationships.
      def judge(resource, lenient)
        built = instance(resource)
        built.class.automatic_relations.flat_map do |kind, blocks|
          blocks.flat_map do |type, block|
            relation = { 'resource' => resource.index, 'relation' => kind.to_s, 'type' => type.to_s }
            titles(built, type, block).map { |title| relation.merge('title' => title) }
          end
        end
      rescue StandardError => e
        Lacks.note(e)
        lenient ? [] : raise
      end

      def titles(built, type, block)
        return [] unless Puppet::Type.type(type)

        others = [built.instance_eval(&block)].flatten.compact
        others.map { |other| (other.is_a?(Puppet::Type) ? other.title : other).to_s }
      end
    end
  end
end
