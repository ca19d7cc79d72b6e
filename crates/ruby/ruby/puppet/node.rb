# frozen_string_literal: true

module Puppet
  # The node that is being compiled.
  class Node
    Facts = Struct.new(:name, :values) do # rubocop:disable Lint/StructNewOverride -- Puppet's name
      def self.indirection
        self
      end

      def self.find(name, _options = {})
        if name != Puppet[:certname]
          raise Error,
                "a plugin can find the facts of this machine alone, not those of #{name}"
        end

        new(name, Facter.to_hash)
      end
    end

    # The one environment that a host serves.
    class Environment
      class << self
        attr_accessor :current

        def valid_name?(name)
          name.to_s.match?(/\A\w+\z/)
        end
      end

      attr_reader :name

      def initialize(name, roots)
        @name = name.to_sym
        @roots = roots
      end

      def modules
        @modules ||= @roots.map { |module_name, root| Module.new(module_name, root) }
      end

      def module(name)
        modules.find { |candidate| candidate.name == name.to_s }
      end

      def module_by_forge_name(name)
        modules.find { |candidate| candidate.forge_name == name.tr('-', '/') }
      end

      def modulepath
        modules.map { |each| File.dirname(each.path) }.uniq
      end
      alias full_modulepath modulepath
      def [](setting)
        Puppet[setting]
      end

      def to_s
        name.to_s
      end

      def to_sym
        name
      end

      def each_plugin_directory(&block)
        modules.map(&:plugin_directory).select { |folder| File.directory?(folder) }.each(&block)
      end

      def modules_by_path
        modules.group_by { |each| File.dirname(each.path) }
      end
    end

    attr_reader :name, :facts, :parameters, :classes, :trusted_data, :server_facts

    def initialize(description)
      @name, values, parameters, @classes, @trusted_data, @server_facts = description
      @facts = Facts.new(name, values)
      @parameters = values.merge(parameters)
    end

    def environment
      Environment.current
    end

    def environment_name
      environment.name
    end
  end
end
