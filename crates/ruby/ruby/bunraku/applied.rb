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

    # What Bunraku must know of the resource to put it into the graph.
    def summary
      {
        'title' => resource.title.to_s,
        'name' => (resource.name&.to_s if resource.isomorphic?),
        'key' => uniqueness_key,
        'provider' => provider_name,
        'refreshes' => resource.respond_to?(:refresh),
        'self_refresh' => resource.self_refresh?,
        'depthfirst' => resource.depthfirst?,
        'generates' => resource.respond_to?(:generate) || resource.catalog.added?,
        'expands' => resource.respond_to?(:eval_generate)
      }
    end

    def provider_summary
      provider = resource.provider
      own_methods = provider.public_methods - Object.instance_methods
      { 'features' => provider.features.map(&:to_s), 'methods' => own_methods.map(&:to_s) }
    end

    # Its relationships, as pairs of kind and reference: its type's `autorequire` and the like, and those that its own
    # code has added.
    def automatic
      resource.finish
      resource.pre_run_check
      own_edges + METAPARAMETERS::RELATIONSHIPS.flat_map do |kind|
        references = automatic_references(kind) + resource[kind].to_a.map(&:to_s)
        references.map { |reference| [kind.to_s, reference] }
      end
    end

    # Why no provider is suitable. Or else nil, the name of the provider, and why it could not prefetch.
    def obstacle
      return [why_unsuitable, nil] unless resource.suitable?

      @prefetcher.prepare(resource)
      [nil, provider_name, @prefetcher.failure(resource)]
    end

    # Reads the present state. Gives each property's name, its desired value, and whether it is sensitive.
    def properties
      @current = resource.retrieve_resource.parameters
      listed = resource.properties.map { |each| [each.name.to_s, each.should || nil, each.sensitive ? true : false] }
      listed.unshift(['ensure', nil, false]) if @current.key?(:ensure) && !listed.assoc('ensure')
      listed
    end

    def retrieve(name)
      @current.fetch(name.to_sym) { |key| @current[key] = resource.newattr(key)&.retrieve }
    end

    def in_sync(name)
      resource.property(name).safe_insync?(current(name)) ? true : false
    end

    # Whether the property still has the value that the last run left.
    def undisturbed(name, left)
      resource.property(name).insync_values?(left, current(name)) ? true : false
    end

    def flush
      resource.flush
      nil
    end

    def refresh
      resource.refresh
      nil
    end

    # Describes the change that `sync` would make.
    def announce(name)
      property = resource.property(name)
      shown = shown_values(property, current(name))
      value_name = property.class.value_name(property.should)
      {
        'event' => property.event_name&.to_s,
        'shown' => shown,
        'cancels_refresh' => property.class.value_option(value_name, :invalidate_refreshes) == true,
        'recurs' => !property.idempotent?
      }
    end

    # Makes the change, and gives its message unless that would hold a secret.
    def sync(name)
      property = resource.property(name)
      property.sync
      property.change_to_s(current(name), property.should).to_s unless property.sensitive
    end

    # Calls a method of a module's provider for a built-in type.
    def call(method, arguments)
      failure = @prefetcher.failure(resource)
      raise Puppet::Error, failure if failure

      answer = resource.call_provider(method, arguments)
      case method
      when 'run' then [answer.first.to_s, answer.last.exitstatus]
      when 'properties' then answer.slice(:ensure, :mark)
      else answer
      end
    end

    private

    # From a type that overrides the method `autorequire`, or one of its kin.
    def own_edges
      edges = METAPARAMETERS::RELATIONSHIPS.flat_map { |kind| resource.public_send(:"auto#{kind}", resource.catalog) }
      edges.map do |edge|
        is_source = edge.source.equal?(resource)
        kinds = edge.callback ? %w[subscribe notify] : %w[require before]
        is_source ? [kinds.last, edge.target.ref] : [kinds.first, edge.source.ref]
      end
    end

    def current(name)
      @current[name.to_sym]
    end

    def provider_name
      resource.provider&.class&.name&.to_s
    end

    def uniqueness_key
      resource.uniqueness_key.inspect if resource.isomorphic? && resource.uniqueness_key.any?
    end

    def shown_values(property, current)
      return [SECRET, SECRET] if property.sensitive

      [property.is_to_s(current).to_s, property.should_to_s(property.should).to_s]
    end

    # A class is not a type, so `autorequire(:class)` has no effect.
    def automatic_references(kind)
      blocks = resource.class.automatic_relations[kind].select { |type, _| Puppet::Type.type(type) }
      blocks.flat_map do |type, block|
        others = [resource.instance_eval(&block)].flatten.compact
        others.map { |other| other.is_a?(Puppet::Type) ? other.ref : "#{type}[#{other}]" }
      end
    end

    def why_unsuitable
      reason = resource.provider.class.confine_collection.obstacle if resource.provider
      return "#{provider_name}: #{reason}" if reason

      providers = resource.class.provider_hash
      providers.map { |name, provider| "#{name}: #{provider.confine_collection.obstacle}" }.join('; ')
    end
  end
end
