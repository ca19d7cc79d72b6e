# frozen_string_literal: true

module Bunraku
  # Lets each provider read the state of all its resources at once, before the first of them is applied.
  class Prefetcher
    def initialize
      @resources = Hash.new { |all, type| all[type] = {} }
      @outcomes = {}
    end

    def add(resource) = @resources[resource.class][resource.ref] = resource

    # Whether the provider has already been given its resources.
    def prefetched?(resource) = @outcomes.key?(resource.provider.class)

    def prepare(resource)
      provider = resource.provider&.class
      return if provider.nil? || @outcomes.key?(provider)

      @outcomes[provider] = nil
      own = @resources[resource.class].values.select { |each| (each.provider || each.suitable?) && each.provider.instance_of?(provider) }
      provider.prefetch((own | [resource]).to_h { |each| [each.name, each] }) if provider.respond_to?(:prefetch)
    rescue StandardError, LoadError => e
      @outcomes[provider] = e
    end

    # Without knowing the state, a provider must change nothing.
    def failure(resource) = @outcomes[resource.provider&.class]&.then { |error| "its provider could not read the present state: #{error.message}" }

    # A resource that is built anew, with its deferred values, keeps what was read for it.
    def carry_over(resource)
      former = @resources[resource.class][resource.ref]
      resource.provider = former.provider if former&.provider && prefetched?(former)
    end

    def finish(type)
      @outcomes.each_key { |provider| provider.post_resource_eval if provider.resource_type == type && provider.respond_to?(:post_resource_eval) }
    end
  end
end
