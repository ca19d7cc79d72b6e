# frozen_string_literal: true

module Bolt
  # A target of the inventory. It reads Bunraku's, so it shows what a plan sets later.
  class Target
    include Bridge::Proxy
    Bridge.wraps('Target') { |handle| of(handle) }

    members :safe_name, :uri, :host, :port, :user, :password, :protocol, :transport, :transport_config, :options,
            :config, :vars, :facts, :features, :plugin_hooks, :resources, :target_alias, :to_h
    alias to_s safe_name
    Bridge.refuse(self, 'use the methods of the inventory', %i[inventory_target])

    def self.from_hash(description, _inventory = nil)
      Bridge.create('Target', description)
    end

    def self.from_asserted_hash(description)
      from_hash(description)
    end

    def self.from_asserted_args(uri = nil, *)
      from_hash('uri' => uri)
    end

    def initialize(name, _inventory = nil)
      @name = name
    end

    def handle
      @handle ||= Bridge.call('get_target', @name).handle
    end

    def name
      @name ||= member(:name)
    end

    def inventory
      Inventory::Inventory.new
    end

    def feature_set
      features.to_set
    end

    def remote?
      transport == 'remote'
    end

    def set_resource(resource)
      Bridge.call('set_resources', self, resource).first
    end

    def detail
      {
        'name' => name, 'uri' => uri, 'alias' => target_alias,
        'config' => { 'transport' => transport, transport => options },
        'vars' => vars, 'features' => features, 'facts' => facts, 'plugin_hooks' => plugin_hooks,
        'groups' => inventory.group_names_for(name)
      }
    end

    def ==(other)
      other.is_a?(Target) && name == other.name
    end
    alias eql? ==

    def hash
      name.hash
    end
  end
end
