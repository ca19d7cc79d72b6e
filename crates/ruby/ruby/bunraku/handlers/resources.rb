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
      @listed = {}.compare_by_identity
      @catalog = Catalog.new(@objects)
      @prefetcher = Prefetcher.new

      class << self
        def start(path)
          ENV['PATH'] = path
          nil
        end

        def forget_listing
          @catalog.forget_listing
          nil
        end

        def property_names(name)
          type(name).validproperties.map(&:to_s)
        end

        def existing(name)
          type(name).instances.map { |resource| offer(@listed[resource] = resource) }
        end

        def finish(name)
          @prefetcher.finish(type(name))
          nil
        end

        # With a handle, the resource exists already, since a plugin made it.
        def build(description)
          handle = description[:handle]
          if handle
            description[:parameters].slice(:ensure, :noop).each { |name, value| @objects[handle][name] = value }
            @objects[handle].purging if @listed.key?(@objects[handle]) && @objects[handle].deleting?
          else
            declared = @catalog.declared(description)
            handle = keep(@catalog.before(description[:index]) { type(description[:type]).new(declared) })
          end
          [handle, *enter(@objects[handle], handle, description[:index]).summary]
        end

        # For a built-in type. Gives nil unless a module's provider is named, or is the default here.
        def build_provided(description)
          provider = description[:parameters][:provider] ||= default_provider(description[:type])
          return unless provider

          handle, = build(description)
          @applied[handle].provider_summary.merge('handle' => handle)
        end

        # `method` is `generate` or `eval_generate`.
        def generate(handle, method)
          maker = @objects[handle]
          @catalog.has_revealed_secret = false
          generated = [(maker.public_send(method) if maker.respond_to?(method))].flatten.compact
          (generated | @catalog.take_added).map { |resource| offer(resource) }
        end

        # Calls a method of Applied.
        def step(handle, method, *arguments)
          @catalog.all_named
          @applied.fetch(handle).public_send(method, *arguments)
        end

        private

        def type(name)
          Puppet::Type.type(name) or raise Puppet::Error, "its file does not define the resource type '#{name}'"
        end

        def default_provider(name)
          type(name).suitableprovider.select(&:default?).max_by(&:specificity)&.name
        end

        # Gives the resource's handle.
        def keep(resource)
          @objects.push(resource)
          @objects.size - 1
        end

        def enter(resource, handle, index)
          resource.catalog = @catalog
          @catalog.place(index, resource) if index
          @prefetcher.carry_over(resource)
          @prefetcher.add(resource)
          @applied[handle] = Applied.new(resource, @prefetcher)
        end

        # Describes a resource that a plugin made. One of a built-in type goes to Bunraku whole.
        def offer(resource)
          is_native = resource.class.native?
          # Bunraku has a mirrored resource already, and its name finds it.
          given = resource.is_a?(Mirror) ? {} : resource.parameters
          attributes = given.reject { |_, each| each.defaulted || each.value.is_a?(DeferredValue) }
          attributes = attributes.slice(*Puppet::Type.metaparams) unless is_native
          {
            'type' => resource.type.to_s,
            'title' => resource.title.to_s,
            'parameters' => attributes.to_h { |name, attribute| [name.to_s, attribute.given_value] },
            'sensitive' => given.select { |_, each| each.sensitive }.keys.map(&:to_s),
            'handle' => (keep(resource) unless is_native)
          }
        end
      end
    end
  end
end
