# frozen_string_literal: true

require 'bunraku/mirror'

module Bunraku
  # The resources of the run, as plugins see them. What they set on one that Ruby does not apply is set in the run.
  class Catalog
    # A class, or a resource of a defined type.
    class Container < Puppet::Resource
      def type
        :component
      end

      def name
        title
      end
    end

    # Whatever a plugin sets after it has resolved a secret may hold that secret.
    attr_accessor :has_revealed_secret

    def initialize(objects)
      @objects = objects
      @by_place = []
      @descriptions = []
      @added = []
    end

    def place(index, resource)
      @by_place[index] = resource
    end

    def environment
      Puppet[:environment]
    end

    def environment_instance
      Puppet::Node::Environment.current
    end

    def name
      Puppet[:certname]
    end

    def host_config?
      true
    end
    alias host_config host_config?
    def resource_refs
      resources.map(&:ref)
    end

    def resource_keys
      resources.map { |each| Puppet::Resource.type_and_title(each.ref) }
    end

    def inspect
      'the catalog'
    end

    def classes
      titles = descriptions.select { |each| each['type'] == 'Class' }.map { |each| each['title'].downcase }
      titles - ['main']
    end

    def resource(type, title = nil)
      type, title = Puppet::Resource.type_and_title(type.respond_to?(:ref) ? type.ref : type, title)
      description = Link.ask('catalog.find', type, title.to_s)
      return if description && @horizon && description['index'] >= @horizon

      description ? object(description) : @added.find { |each| each.ref == "#{type}[#{title}]" }
    end

    def resources
      if @by_place.size < descriptions.size || @by_place.include?(nil)
        @descriptions.each { |description| object(description) }
      end
      (@horizon ? @by_place.first(@horizon) : @by_place) + @added
    end
    alias vertices resources
    alias to_a resources

    # While the resource at `index` is being made, the catalog holds only those before it, as in Puppet. Types that look
    # for a duplicate of their own rely on that.
    def before(index)
      outer = @horizon
      @horizon = index
      yield
    ensure
      @horizon = outer
    end

    def relationship_graph
      require 'bunraku/relationship_graph'
      @relationship_graph ||= RelationshipGraph.new(self)
    end

    def container_of(resource)
      place = Link.ask('catalog.find', *Puppet::Resource.type_and_title(resource.ref))&.fetch('container')
      object(descriptions[place]) if place
    end

    # They join the run as what the resource that is being made, or is generating, has generated.
    def add_resource(*resources)
      resources.each do |one|
        raise Puppet::Resource::Catalog::DuplicateResourceError, "#{one.ref} is declared already" if resource(one.ref)

        one.catalog = self
        @added << (one.is_a?(Puppet::Resource) ? one.to_ral : one)
      end
    end

    def added?
      @added.any?
    end

    def take_added
      @added.slice!(0..)
    end

    # A Puppet::Resource, as a type's constructor takes it.
    def declared(description)
      attributes = description.transform_keys(&:to_sym).merge(catalog: self)
      resource = Puppet::Resource.new(description['type'], description['title'], attributes)
      description['deferred'].each { |name| resource[name] = DeferredValue.new(self, description['index'], name) }
      resource
    end

    private

    def descriptions
      @descriptions.concat(Link.ask('catalog.resources', @descriptions.size))
    end

    def object(description)
      handle = description['handle']
      @by_place[description['index']] ||= handle ? @objects[handle] : stand_in(description)
    end

    def stand_in(description)
      name = description['type']
      type = Puppet::Type.type(name) unless %w[Class Node].include?(name)
      return Container.new(name, description['title'], description.transform_keys(&:to_sym)) unless type

      type.allocate.extend(Mirror).mirror(self, description)
    end
  end
end
