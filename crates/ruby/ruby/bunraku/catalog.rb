# frozen_string_literal: true

module Bunraku
  # The resources of the run, as plugins see them. Those that Ruby does not apply are copies.
  class Catalog
    # A class, or a resource of a defined type.
    class Container < Puppet::Resource
      def type = :component
      def name = title
    end

    # Setting an attribute of a copy sets it in the run.
    module Copy
      attr_accessor :place_in_run

      def []=(name, value)
        super
        Link.ask('catalog.amend', place_in_run, name.to_s, value)
      end
    end

    def initialize(objects)
      @objects = objects
      @by_place = {}
      @listed = []
    end

    def place(index, resource) = @by_place[index] = resource
    def environment = Puppet[:environment]
    def environment_instance = Puppet::Node::Environment.current
    def name = Puppet[:certname]
    def host_config? = true
    alias host_config host_config?
    def resource_refs = resources.map(&:ref)
    def resource_keys = resources.map { |each| Puppet::Resource.type_and_title(each.ref) }
    def inspect = 'the catalog'

    def classes
      containers = resources.grep(Container)
      containers.select { |each| each.ref.start_with?('Class[') }.map { |each| each.title.downcase }
    end

    def resource(type, title = nil)
      type, title = Puppet::Resource.type_and_title(type.respond_to?(:ref) ? type.ref : type, title)
      description = Link.ask('catalog.find', type, title.to_s)
      object(description) if description
    end

    def resources
      @listed.concat(Link.ask('catalog.resources', @listed.size))
      @listed.map { |description| object(description) }
    end
    alias vertices resources

    # A Puppet::Resource, as a type's constructor takes it.
    def declared(description)
      attributes = description.transform_keys(&:to_sym).merge(catalog: self)
      Puppet::Resource.new(description['type'], description['title'], attributes)
    end

    private

    def object(description)
      handle = description['handle']
      @by_place[description['index']] ||= handle ? @objects[handle] : copy(description)
    end

    # Bunraku checks the real resource, so the copy takes what it is given.
    def copy(description)
      name = description['type']
      type = Puppet::Type.type(name) unless %w[Class Node].include?(name)
      return Container.new(name, description['title'], description.transform_keys(&:to_sym)) unless type

      resource = type.new(declared(description.merge('incomplete' => true)))
      resource.extend(Copy).place_in_run = description['index']
      resource
    end
  end
end
