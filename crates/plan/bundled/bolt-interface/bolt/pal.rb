# frozen_string_literal: true

module Bolt
  # What Puppet's own interfaces do otherwise in a run of plans.
  class PAL
    # The errors that Bolt's functions share.
    module Issues
      PLAN_OPERATION_NOT_SUPPORTED_WHEN_COMPILING =
        Puppet::Pops::Issues.issue(:PLAN_OPERATION_NOT_SUPPORTED_WHEN_COMPILING, :action) do
          "'#{action}' cannot be used inside an 'apply' block"
        end
    end

    # More keys for `Puppet.lookup`.
    module Lookup
      SERVICES = {
        bolt_inventory: Inventory::Inventory, bolt_pdb_client: PuppetDB::Client, bolt_project: Project
      }.freeze

      def lookup(key, &default)
        return SERVICES[key].new if SERVICES.key?(key)
        return Executor.new if key == :bolt_executor && Bridge.context['in_plan']
        return Puppet::Pal::ScriptCompiler.new if key == :pal_script_compiler

        super
      end
    end

    # `Puppet[:tasks]` tells a plan from an `apply` block.
    module Settings
      def [](name)
        name.to_sym == :tasks ? Bridge.context['in_plan'] : super
      end
    end

    # A Bolt::Error is a failure that plans can catch, on its way into a function and out of it.
    module Function
      def call_function(name, *arguments, &block)
        Bridge.context['in_plan'] ? Bridge.call(name, *arguments, &block) : super
      end

      def run_dispatch(*)
        super
      rescue Error => e
        raise unless Bridge.context['in_plan']

        Bridge.plain_call('fail_plan', e.message, e.kind, e.details.transform_keys(&:to_s), *e.issue_code)
      end
    end

    Puppet.features.add(:bolt) { true }
    Puppet.singleton_class.prepend(Lookup)
    Puppet::Settings.prepend(Settings)
    Puppet::Functions::Function.prepend(Function)
  end
end

module Puppet
  module Pal
    TaskSignature = Struct.new(:task_hash)

    # Finds tasks, and calls functions.
    class ScriptCompiler
      # Bunraku has one compiler for a plan, so the one that it is given tells nothing.
      def initialize(_compiler = nil)
        super()
      end

      def task_signature(name)
        description = Bolt::Bridge.call('bunraku::task', name)
        TaskSignature.new(description) if description
      end

      def call_function(name, *arguments, &block)
        Bolt::Bridge.call(name, *arguments, &block)
      end
    end
  end
end
