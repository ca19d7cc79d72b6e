# frozen_string_literal: true

module Bunraku
  # One resource in the transaction. Bunraku decides what happens when, and asks here for each step.
  class Applied
    METAPARAMETERS = Puppet::Type::Metaparameters
    OWN_EDGES = %i[autorequire autosubscribe autobefore autonotify].freeze
    OPTIONAL_STEPS = %i[refresh generate eval_generate].freeze
    SECRET = '[redacted]'

    attr_reader :resource

    def initialize(resource, prefetcher)
      @resource = resource
      @prefetcher = prefetcher
      @current = {}
      @verdicts = {}
    end

    # What Bunraku must know of the resource to put it into the graph.
    def summary
      name = resource.name&.to_s if resource.isomorphic?
      [resource.title.to_s, name, uniqueness_key, provider_name, traits]
    end

    def provider_summary
      provider = resource.provider
      own_methods = provider.public_methods - Object.instance_methods
      { 'provider' => provider_name, 'features' => provider.features.map(&:to_s), 'methods' => own_methods.map(&:to_s) }
    end

    # Its relationships, as pairs of kind and reference: its type's `autorequire` and the like, and those that its own
    # code has added.
    def automatic
      resource.finish
      resource.pre_run_check
      METAPARAMETERS::RELATIONSHIPS.each_with_object(own_edges) do |kind, pairs|
        automatic_references(kind) { |reference| pairs << [kind.to_s, reference] }
        resource[kind]&.each { |reference| pairs << [kind.to_s, reference.to_s] }
      end
    end

    # Why no provider is suitable. Or else nil, the name of the provider, and why it could not prefetch.
    def obstacle
      return [why_unsuitable, nil] unless resource.suitable?

      @prefetcher.prepare(resource)
      [nil, provider_name, @prefetcher.failure(resource)]
    end

    # Reads the present state, and describes each property.
    def properties
      @current = resource.retrieve_resource.parameters
      listed = resource.properties.to_h { |each| [each.name, described(each.name, each.should, each.sensitive)] }
      listed = { ensure: described(:ensure, nil, false) }.merge(listed) if @current.key?(:ensure)
      settle(listed)
      listed.values
    end

    def retrieve(name)
      @current.fetch(name.to_sym) { |key| @current[key] = resource.newattr(key)&.retrieve }
    end

    def in_sync(name)
      verdict = @verdicts.delete(name.to_sym) { |key| verdict_on(key) }
      verdict.is_a?(Exception) ? raise(verdict) : verdict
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
        'desired' => (property.should unless property.sensitive),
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

    def traits
      traits = resource.class.layout.traits + OPTIONAL_STEPS.select { |step| resource.respond_to?(step) }
      traits << :generate if resource.catalog.added?
      traits << :self_refresh if resource.self_refresh?
      traits << :depthfirst if resource.depthfirst?
      traits
    end

    def described(name, desired, is_secret)
      described = { 'name' => name.to_s, 'desired' => desired || nil, 'settled' => false }
      described['sensitive'] = is_secret ? true : false
      described['current'] = @current[name] if @current.key?(name)
      described
    end

    # Up to the first property that is to change, nothing happens between the questions that Bunraku would ask.
    def settle(listed)
      listed.each do |name, described|
        break unless @current.key?(name)

        unless described['desired'].nil?
          @verdicts[name] = verdict_on(name)
          break unless (described['settled'] = @verdicts[name] == true)
        end
        break if name == :ensure && @current[name].to_s == 'absent'
      end
    end

    def verdict_on(name)
      resource.property(name).safe_insync?(current(name)) ? true : false
    rescue StandardError, ScriptError => e
      e
    end

    # From a type that overrides the method `autorequire`, or one of its kin.
    def own_edges
      edges = OWN_EDGES.flat_map { |method| resource.public_send(method, resource.catalog) }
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
      key = resource.uniqueness_key if resource.isomorphic?
      key.inspect if key&.any?
    end

    def shown_values(property, current)
      return [SECRET, SECRET] if property.sensitive

      [property.is_to_s(current).to_s, property.should_to_s(property.should).to_s]
    end

    # A class is not a type, so `autorequire(:class)` has no effect.
    def automatic_references(kind)
      resource.class.automatic_relations[kind].each do |type, block|
        next unless Puppet::Type.type(type)

        others = [resource.instance_eval(&block)].flatten.compact
        others.each { |other| yield other.is_a?(Puppet::Type) ? other.ref : "#{type}[#{other}]" }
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
