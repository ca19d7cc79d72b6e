# frozen_string_literal: true

module Bunraku
  module Spec
    # What one running example asks for, through its `let`s and RSpec's configuration.
    class Example
      ENVIRONMENT = 'rp_env'
      NOWHERE = '/dev/null'
      EMPTY = {}.freeze
      # Those of Puppet's settings that a `let` may give too.
      SETTINGS = %i[confdir environmentpath hiera_config strict_variables basemodulepath vendormoduledir].freeze
      # These do not reach a compile as settings.
      OWN_SETTINGS = %i[code config environment environmentpath hiera_config manifest modulepath].freeze

      class << self
        # Nil unless the running example is one of rspec-puppet's.
        attr_accessor :current

        # For the plugins that a spec loads by itself.
        def usual_environment
          {
            'name' => 'production', 'modulepath' => [File.expand_path('spec/fixtures/modules')], 'folder' => nil,
            'hiera_config' => nil, 'settings' => {}, 'native' => false
          }
        end
      end

      # `group` is the object that the example runs in.
      attr_reader :group, :environment_name

      def initialize(group)
        @group = group
        @configuration = RSpec.configuration
        @environment_name = group.environment.to_s
        @settings = SETTINGS.to_h { |name| [name, given(name) { @configuration.public_send(name) }] }
        # A `let` keeps its first value, and rspec-puppet takes these before any hook of the spec has run.
        given(:node)
        given(:facts)
      end

      # The value of a `let`, or else of the block.
      def given(name)
        return group.public_send(name) if group.respond_to?(name)

        yield if block_given?
      end

      # What a setting is unless the spec sets it.
      def setting(name, &block)
        return @settings.fetch(name, &block) unless name == :modulepath

        given(:module_path) { @configuration.module_path }
      end

      def node
        @node ||= given(:node) { group.bunraku_node_name }.to_s
      end

      def facts
        @facts ||= ExampleFacts.of(
          ExampleFacts::Given.new(
            @configuration.default_facts, given(:facts) { EMPTY }, node, environment_name,
            group.respond_to?(:node) && @configuration.derive_node_facts_from_nodename,
            @configuration.facter_implementation.to_sym == :facter
          )
        )
      end

      # Nil until they are needed.
      def used_facts
        @facts
      end

      def modulepath
        folders = @configuration.module_path&.split(':') || in_environmentpath('fixtures/modules')
        folders.map { |folder| File.expand_path(folder) }
      end

      def manifest
        @configuration.manifest || in_environmentpath('fixtures/manifests').find { |path| FileTest.exist?(path) }
      end

      # The `let` of this name, which may be an array, as code.
      def condition(name)
        code = given(name)
        code.is_a?(Array) ? code.compact.join("\n") : code
      end

      def code_around(declaration)
        site = manifest
        [site ? Manifest.site(site.to_s) : '', condition(:pre_condition), declaration, condition(:post_condition)]
          .compact.join("\n")
      end

      def environment
        folder = given(:bunraku_control_repository)
        hiera_config = Puppet[:hiera_config].to_s
        Compiles.environment(
          'name' => environment_name, 'modulepath' => (modulepath unless folder), 'folder' => folder,
          'hiera_config' => (File.expand_path(hiera_config) unless [NOWHERE, ''].include?(hiera_config)),
          'settings' => settings_for_compile, 'native' => !Stubs.in_use?
        )
      end

      # What `questions.rs` reads as an `Example`. `hiera_data` only tells two catalogs apart.
      def fields(code)
        # A hook may have changed them in place since they were last looked at.
        @facts = nil
        chosen = environment
        usual = { 'environment' => chosen.number, 'facts' => facts.number, 'node' => node, 'code' => code }
        usual.merge!(rare_fields(chosen))
      end

      private

      # Without those that are empty, as they are for most examples.
      def rare_fields(environment)
        fields = {
          'parameters' => node_data(:node_params), 'extensions' => node_data(:trusted_facts),
          'external' => node_data(:trusted_external_data), 'module_configs' => module_configs(environment),
          'stubs' => Stubs.functions.dup
        }
        fields['hiera_data'] = given(:hiera_data).inspect if group.respond_to?(:hiera_data)
        fields.delete_if { |_, value| value.empty? }
      end

      def in_environmentpath(inner)
        @settings[:environmentpath].to_s.split(':').map { |folder| "#{folder}/#{inner}" }
      end

      def settings_for_compile
        settings = { 'strict_variables' => @settings[:strict_variables] ? 'true' : 'false' }
        Puppet.settings.changed.each do |name, value|
          settings[name.to_s] = Array(value).join(',') unless OWN_SETTINGS.include?(name)
        end
        settings
      end

      # The `let` of this name, over RSpec's default for it.
      def node_data(name)
        defaults = @configuration.public_send(:"default_#{name}")
        own = given(name) { EMPTY }
        defaults.empty? && own.empty? ? EMPTY : ExampleFacts.plain(defaults).merge(ExampleFacts.plain(own))
      end

      # For each module that is not to read its own `hiera.yaml`, another or nil.
      def module_configs(environment)
        named = @configuration.fixture_hiera_configs
        return EMPTY unless @configuration.disable_module_hiera || @configuration.use_fixture_spec_hiera || named.any?

        environment.for_plugins.modules.to_h { |one| [one.name, module_config(one, named)] }
      end

      def module_config(one, named)
        return if @configuration.disable_module_hiera
        return named[one.name]&.then { |file| File.absolute_path(file, one.path) } if named.key?(one.name)

        own = "#{one.path}/hiera.yaml"
        return own unless @configuration.use_fixture_spec_hiera

        config_in("#{one.path}/spec") || (own if @configuration.fallback_to_default_hiera)
      end

      def config_in(folder)
        found = Dir.glob('**/hiera.yaml', base: folder).grep_v(%r{\Afixtures/(modules|work-dir)}).min
        "#{folder}/#{found}" if found
      end
    end
  end
end
