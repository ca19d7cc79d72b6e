# frozen_string_literal: true

require 'bunraku/container'
require 'bunraku/mirror'
require 'bunraku/resource_list'

module Bunraku
  # The resources of the run, as plugins see them. What they set on one that Ruby does not apply is set in the run.
  class Catalog
    # Whatever a plugin sets after it has resolved a secret may hold that secret.
    attr_accessor :has_revealed_secret

    def initialize(objects)
      @objects = objects
      @by_place = []
      @listing = []
      @added = []
      @unnamed = []
      @places = Hash.new { |all, type| all[type] = {} }
      @mirrors = { 'Class' => nil, 'Node' => nil }
    end

    def place(index, resource)
      @by_place[index] = resource
      @unnamed << resource
    end

    # Bunraku learns the other names of resources only once they are all built.
    def all_named
      @unnamed.clear
    end

    def forget_listing
      @is_listed = false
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
      listing.filter_map { |type, title| title.downcase if type == 'Class' } - ['main']
    end

    def resource(type, title = nil)
      type, title = Puppet::Resource.type_and_title(type.respond_to?(:ref) ? type.ref : type, title)
      place = @places[type][title]
      return find(type, title.to_s) unless place

      @by_place[place] if visible?(place)
    end

    def resources
      listing
      # Without a change, the list shares its elements and needs no copy.
      list = ResourceList.new(@by_place.first(@horizon || @by_place.size))
      added? ? list.concat(@added) : list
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
      place = Link.ask('catalog.find', *Puppet::Resource.type_and_title(resource.ref))&.fetch(:container)
      resources[place] if place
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
      resource = Puppet::Resource.new(description[:type], description[:title], description.merge!(catalog: self))
      description[:deferred].each { |name| resource[name] = DeferredValue.new(self, description[:index], name) }
      resource
    end

    def declared_at(index)
      declared(Link.ask('catalog.declaration', index))
    end

    private

    def find(type, name)
      description = Link.ask('catalog.find', type, name)
      return not_yet_named(type, name) unless description

      object(*description.values_at(:index, :type, :title, :handle)) if visible?(description[:index])
    end

    def not_yet_named(type, name)
      (@added + @unnamed).find { |each| each.ref.start_with?("#{type}[") && known_as?(each, name) }
    end

    def visible?(place)
      @horizon.nil? || place < @horizon
    end

    def known_as?(resource, name)
      [resource.title, (resource.name if resource.isomorphic?), *resource[:alias]].include?(name)
    end

    # The type and title of each resource. It also gives each its object.
    def listing
      return @listing if @is_listed

      Link.ask('catalog.resources', @listing.size).each do |type, title, handle|
        object(@listing.size, type, title, handle)
        @places[type][title] = @listing.size
        @listing << [type, title]
      end
      @is_listed = true
      @listing
    end

    def object(index, type, title, handle)
      @by_place[index] ||= handle ? @objects[handle] : stand_in(index, type, title)
    end

    def stand_in(index, name, title)
      kind = @mirrors.fetch(name) { @mirrors[name] = Puppet::Type.type(name)&.then { |type| Mirror.class_for(type) } }
      kind ? kind.allocate.mirror(self, index, title) : Container.new(self, index, name, title)
    end
  end
end
