# frozen_string_literal: true

module Bunraku
  # One resource in the transaction. Bunraku decides what happens when, and asks here for each step.
  class Applied
    METAPARAMETERS = Puppet::Type::Metaparameters
    SECRET = '[redacted]'

    attr_reader :resource

    def initialize(resource, prefetcher)
      @resource = resource
      @prefetcher = prefetcher
      @current = {}
    end

    def summary
      key = resource.uniqueness_key.inspect if resource.isomorphic? && resource.uniqueness_key.any?
      { 'title' => resource.title.to_s, 'name' => (resource.name&.to_s if resource.isomorphic?), 'key' => key, 'provider' => provider_name,
        'refreshes' => resource.respond_to?(:refresh), 'self_refresh' => resource.self_refresh?, 'depthfirst' => resource.depthfirst?,
        'generates' => resource.respond_to?(:generate), 'expands' => resource.respond_to?(:eval_generate) }
    end

    def provider_summary
      provider = resource.provider
      { 'features' => provider.features.map(&:to_s), 'methods' => (provider.public_methods - Object.instance_methods).map(&:to_s) }
    end

    # Those of its type, and those that its own code has added. A class is no type, so it takes no part.
    def automatic
      resource.finish
      resource.pre_run_check
      METAPARAMETERS::RELATIONSHIPS.flat_map do |kind|
        by_type = resource.class.automatic_relations[kind].select { |type, _| Puppet::Type.type(type) }.flat_map do |type, code|
          [resource.instance_eval(&code)].flatten.compact.map { |other| other.is_a?(Puppet::Type) ? other.ref : "#{type}[#{other}]" }
        end
        (by_type + resource[kind].to_a.map(&:to_s)).map { |reference| [kind.to_s, reference] }
      end
    end

    # Why no provider can work; or the name of the one that can, and why it could not prefetch.
    def obstacle
      return [resource.provider&.class&.confine_collection&.obstacle&.then { |why| "#{provider_name}: #{why}" } || no_provider, nil] unless resource.suitable?

      @prefetcher.prepare(resource)
      [nil, provider_name, @prefetcher.failure(resource)]
    end

    def properties
      @current = resource.retrieve_resource.parameters
      listed = resource.properties.map { |each| [each.name.to_s, each.should || nil, each.sensitive ? true : false] }
      listed.assoc('ensure') || !@current.key?(:ensure) ? listed : [['ensure', nil, false], *listed]
    end

    def retrieve(name) = @current.fetch(name.to_sym) { @current[name.to_sym] = resource.newattr(name.to_sym)&.retrieve }
    def in_sync(name) = resource.property(name).safe_insync?(@current[name.to_sym]) ? true : false
    def undisturbed(name, left) = resource.property(name).insync_values?(left, @current[name.to_sym]) ? true : false
    def flush = resource.flush.then { nil }
    def refresh = resource.refresh.then { nil }

    def announce(name)
      property = resource.property(name)
      shown = property.sensitive ? [SECRET] * 2 : [property.is_to_s(@current[name.to_sym]), property.should_to_s(property.should)]
      cancels = property.class.value_option(property.class.value_name(property.should), :invalidate_refreshes)
      { 'event' => property.event_name&.to_s, 'shown' => shown.map(&:to_s), 'cancels_refresh' => cancels == true, 'recurs' => !property.idempotent? }
    end

    # Gives the message.
    def sync(name)
      property = resource.property(name)
      property.sync
      property.change_to_s(@current[name.to_sym], property.should).to_s unless property.sensitive
    end

    # A method of the provider, under a built-in type.
    def call(method, arguments)
      @prefetcher.failure(resource)&.then { |message| raise Puppet::Error, message }
      answer = resource.provider.public_send(method, *arguments)
      return [answer.first.to_s, answer.last.exitstatus] if method == 'run'

      method == 'properties' ? answer.slice(:ensure, :mark) : answer
    end

    private

    def provider_name = resource.provider&.class&.name&.to_s

    def no_provider = resource.class.provider_hash.map { |name, provider| "#{name}: #{provider.confine_collection.obstacle}" }.join('; ')
  end
end
