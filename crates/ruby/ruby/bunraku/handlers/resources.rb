# frozen_string_literal: true

require 'bunraku/applied'
require 'bunraku/catalog'
require 'bunraku/prefetcher'

module Bunraku
  module Handlers
    # The resources that Ruby applies in a run. Bunraku knows each by its handle.
    module Resources
      @objects = []
      @applied = {}
      @catalog = Catalog.new(@objects)
      @prefetcher = Prefetcher.new

      class << self
        def start(path)
          ENV['PATH'] = path
          nil
        end

        def property_names(name) = type(name).validproperties.map(&:to_s)
        def existing(name) = type(name).instances.map { |resource| offer(resource) }
        def finish(name) = @prefetcher.finish(type(name)).then { nil }

        def build(description)
          handle = description['handle'] || (@objects.push(type(description['type']).new(@catalog.declared(description))).size - 1)
          resource = @objects[handle]
          description['parameters'].slice('ensure', 'noop').each { |name, value| resource[name] = value } if description['handle']
          enter(resource, handle, description['index']).summary.merge('handle' => handle)
        end

        # For a built-in type. Nothing if no module's provider is named, or is the default here.
        def build_provided(description)
          parameters = description['parameters']
          parameters['provider'] ||= type(description['type']).suitableprovider.select(&:default?).max_by(&:specificity)&.name or return
          build(description).then { |summary| summary.merge(@applied[summary['handle']].provider_summary) }
        end

        def generate(handle, method) = [@objects[handle].public_send(method)].flatten.compact.map { |resource| offer(resource) }
        def step(handle, method, *arguments) = @applied.fetch(handle).public_send(method, *arguments)

        private

        def type(name) = Puppet::Type.type(name) || raise(Puppet::Error, "its file does not define the resource type '#{name}'")

        def enter(resource, handle, index)
          resource.catalog = @catalog
          @catalog.place(index, resource) if index
          @prefetcher.carry_over(resource)
          @prefetcher.add(resource)
          @applied[handle] = Applied.new(resource, @prefetcher)
        end

        def given_value(attribute)
          return attribute.value unless attribute.is_a?(Puppet::Property)

          attribute.shouldorig&.size == 1 ? attribute.shouldorig.first : attribute.shouldorig
        end

        # Describes a resource that a plugin made. One of a built-in type goes to Bunraku whole.
        def offer(resource)
          values = resource.class.native? ? resource.parameters : resource.parameters.slice(*Puppet::Type.metaparams)
          values = values.to_h { |name, attribute| [name.to_s, given_value(attribute)] }
          { 'type' => resource.type.to_s, 'title' => resource.title.to_s, 'parameters' => values,
            'sensitive' => resource.parameters.select { |_, each| each.sensitive }.keys.map(&:to_s),
            'handle' => (@objects.push(resource).size - 1 unless resource.class.native?) }
        end
      end
    end
  end
end
