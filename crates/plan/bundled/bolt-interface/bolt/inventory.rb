# frozen_string_literal: true

module Bolt
  class Inventory
    # What `Puppet.lookup(:bolt_inventory)` gives.
    class Inventory
      %i[
        get_target get_targets vars facts add_facts set_feature set_config add_to_group remove_from_group resource
      ].each do |name|
        define_method(name) { |*arguments| Bridge.call(name, *arguments) }
      end

      def version
        2
      end

      def create_target_from_hash(description)
        Target.from_hash(description)
      end

      def set_var(target, variables)
        variables.each { |name, value| Bridge.call('set_var', target, name, value) }
        target
      end

      def features(target)
        target.feature_set
      end

      def target_config(target)
        target.config
      end

      def plugin_hooks(target)
        target.plugin_hooks
      end

      def resources(target)
        target.resources
      end

      def targets
        get_targets('all').to_h { |target| [target.name, target] }
      end

      def target_names
        targets.keys.to_set
      end

      def group_names
        Bridge.call('bunraku::groups')
      end

      def group_names_for(target_name)
        Bridge.call('bunraku::groups', target_name)
      end

      # Stands for the plugins too.
      def plugins
        self
      end

      def resolve_references(data)
        Bridge.call('resolve_references', data)
      end

      Bridge.refuse(self, 'ask a target for its data, or use group_names', %i[
                      config group_data_for group_lookup groups source transport transport_data_get
                    ])
    end
  end
end
