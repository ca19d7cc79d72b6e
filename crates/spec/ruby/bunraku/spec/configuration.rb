# frozen_string_literal: true

module Bunraku
  module Spec
    # rspec-puppet's settings, its kinds of example, and what is put back after each.
    module Configuration
      nowhere = Example::NOWHERE
      SETTINGS = {
        environmentpath: nowhere, module_path: nil, manifest: nil, config: nil, confdir: nowhere,
        hiera_config: nowhere, vendormoduledir: nowhere, basemodulepath: nowhere, strict_variables: false,
        default_facts: {}, default_node_params: {}, default_trusted_facts: {}, default_trusted_external_data: {},
        derive_node_facts_from_nodename: true, facter_implementation: :facter, disable_module_hiera: false,
        fixture_hiera_configs: {}, use_fixture_spec_hiera: false, fallback_to_default_hiera: true,
        setup_fixtures: true, platform: :posix
      }.freeze
      # Older suites set these, and with Puppet 8 they decide nothing.
      IDLE_SETTINGS = %i[
        adapter enable_pathname_stubbing manifest_dir ordering parser stringify_facts template_dir trusted_node_data
        trusted_server_facts
      ].freeze

      # Each by its `type`, with its folder under `spec`.
      KINDS = {
        class: ['classes', RSpec::Puppet::ClassExampleGroup],
        define: ['defines', RSpec::Puppet::DefineExampleGroup],
        host: ['hosts', RSpec::Puppet::HostExampleGroup],
        puppet_function: ['functions', RSpec::Puppet::FunctionExampleGroup],
        type: ['types', RSpec::Puppet::TypeExampleGroup],
        type_alias: ['type_aliases', RSpec::Puppet::TypeAliasExampleGroup],
        provider: ['providers', RSpec::Puppet::ProviderExampleGroup]
      }.freeze

      class << self
        def apply(rspec)
          SETTINGS.each { |name, default| rspec.add_setting(name, default: default) }
          IDLE_SETTINGS.each { |name| rspec.add_setting(name) }
          KINDS.each do |type, (folder, methods)|
            is_inside = ->(path, metadata) { metadata[:type].nil? && path.include?("spec/#{folder}") }
            rspec.include(methods, type: type)
            rspec.include(methods, file_path: is_inside)
          end
          rspec.backtrace_exclusion_patterns.push(/\A<bunraku>/, /#{Regexp.escape(File.expand_path('../..', __dir__))}/)
          rspec.before { Configuration.begin_example(self) }
          rspec.after { |example| Configuration.end_example(self, example) }
        end

        def begin_example(group)
          @variables = ENV.to_hash
          Lacks.take
          Function.forget_stubs
          Example.current = (Example.new(group) if group.is_a?(RSpec::Puppet::Support))
        end

        def end_example(group, example)
          group.rspec_puppet_cleanup if group.respond_to?(:rspec_puppet_cleanup)
          Context.forget_default_providers if Example.current&.used_facts
          Example.current = nil
          Context.reset
          Logs.reset
          ENV.replace(@variables) if ENV.respond_to?(:to_hash) && ENV.to_hash != @variables
          explain(example.exception)
          lack = Lacks.take
          raise lack if lack && !lack.equal?(example.exception)
        end

        private

        def explain(error)
          error.is_explained = true if error.is_a?(Compiles::Explained)
          Lacks.note(error) if error.is_a?(NameError) || error.is_a?(LoadError)
        end
      end
    end
  end
end

Bunraku::Spec::Configuration.apply(RSpec.configuration)
Bunraku::Spec::Compiles.forget
