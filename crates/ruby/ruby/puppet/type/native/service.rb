# frozen_string_literal: true

# Bunraku applies a service by this code only if it has an attribute that a module has added.
Puppet::Type.type(:service).class_eval do
  attrclass(:path).munge { |folders| [folders].flatten.flat_map { |list| list.split(':') } }

  attrclass(:ensure).class_eval do
    newvalue(:running, event: :service_started, invalidate_refreshes: true) { provider.start }
    newvalue(:stopped, event: :service_stopped) { provider.stop }

    def retrieve
      resource.built_in_provider? ? super : provider.status
    end

    # A change of `ensure` is the resource's only one.
    def sync
      super
      enable = resource.property(:enable)
      enable.sync if enable && !enable.safe_insync?(enable.retrieve)
    end
  end

  attrclass(:enable).class_eval do
    newvalue(:true, event: :service_enabled) { provider.enable }
    newvalue(:false, event: :service_disabled) { provider.disable }
    newvalue(:mask, event: :service_disabled) { provider.mask }

    def retrieve
      resource.built_in_provider? ? super : provider.enabled?
    end

    def insync?(current)
      provider.respond_to?(:enabled_insync?) ? provider.enabled_insync?(current) : super
    end
  end

  def self.needs_ensure_retrieved
    false
  end

  def refresh
    provider.restart if provider.status == :running
  end
end
