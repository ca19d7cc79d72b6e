# frozen_string_literal: true

module Bunraku
  # Lets each provider read the state of all its resources at once, before the first of them is applied.
  class Prefetcher
    def initialize
      @resources = Hash.new { |all, type| all[type] = {} }
      # For each provider that has had its turn, the error of its prefetch or nil.
      @outcomes = {}
    end

    def add(resource)
      @resources[resource.class][resource.ref] = resource
    end

    # Whether the provider has already been given its resources.
    def prefetched?(resource)
      @outcomes.key?(resource.provider.class)
    end

    def prepare(resource)
      provider = resource.provider&.class
      return if provider.nil? || @outcomes.key?(provider)

      @outcomes[provider] = nil
      resources = @resources[resource.class].values.select { |each| provided_by?(each, provider) } | [resource]
      provider.prefetch(resources.to_h { |each| [each.name, each] }) if provider.respond_to?(:prefetch)
    rescue StandardError, LoadError => e
      @outcomes[provider] = e
    end

    # Without knowing the state, a provider must change nothing.
    def failure(resource)
      error = @outcomes[resource.provider&.class]
      "its provider could not read the present state: #{error.message}" if error
    end

    # A resource that is built anew, with its deferred values, keeps what was read for it.
    def carry_over(resource)
      former = @resources[resource.class][resource.ref]
      resource.provider = former.provider if former&.provider && prefetched?(former)
    end

    def finish(type)
      @outcomes.each_key do |provider|
        provider.post_resource_eval if provider.resource_type == type && provider.respond_to?(:post_resource_eval)
      end
    end

    private

    # Asking whether a resource is suitable gives it the default provider, if it has none.
    def provided_by?(resource, provider)
      (resource.provider || resource.suitable?) && resource.provider.instance_of?(provider)
    end
  end
end
