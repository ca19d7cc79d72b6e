# frozen_string_literal: true

module Bunraku
  module Spec
    # Serves `require` for the gems that we stand in for. They need Puppet's own, so they are never loaded.
    module RequiredGems
      NAMES = %r{\A(rspec-puppet(-facts)?|puppetlabs_spec_helper|voxpupuli/test|puppet/test)(/|\.rb\z|\z)}.freeze
      INTERNALS = %r{\Apuppet/(application|face|file_bucket|generate|indirector|network|pops|ssl|transaction)/}.freeze

      # The file in `gems/` for each feature. Those without one are there from the start.
      FILES = {
        'rspec-puppet' => nil, 'rspec-puppet/coverage' => nil, 'rspec-puppet/matchers' => nil,
        'rspec-puppet/support' => nil, 'rspec-puppet/sensitive' => nil, 'puppet/test/test_helper' => nil,
        'rspec-puppet/spec_helper' => 'fixture_paths',
        'rspec-puppet-facts' => 'supported_os',
        'puppetlabs_spec_helper/module_spec_helper' => 'module_spec_helper',
        'puppetlabs_spec_helper/puppet_spec_helper' => 'puppetlabs',
        'puppetlabs_spec_helper/puppetlabs_spec_helper' => 'puppetlabs',
        'puppetlabs_spec_helper/puppetlabs_spec/files' => 'puppetlabs',
        'puppetlabs_spec_helper/puppetlabs_spec/fixtures' => 'puppetlabs',
        'puppetlabs_spec_helper/puppetlabs_spec/matchers' => 'puppetlabs',
        'puppetlabs_spec_helper/puppetlabs_spec/puppet_internals' => 'puppetlabs',
        'puppet/generate/models/type/type' => 'generate_types',
        'puppet/resource_api/puppet_context' => 'resource_api',
        'voxpupuli/test/facts' => 'voxpupuli_facts',
        'voxpupuli/test/spec_helper' => 'voxpupuli'
      }.freeze

      private

      def require(name)
        feature = File.path(name)
        return require_if_there(feature) { super(name) } unless feature.match?(NAMES) || FILES.key?(feature)

        file = FILES.fetch(feature.delete_suffix('.rb')) { raise LoadError, "#{Lacks::WORDS}the file '#{feature}'" }
        file ? require_relative("gems/#{file}") : false
      end

      # One such line in a helper must not end the whole suite. The examples that use the file fail, and name what it
      # would have defined.
      def require_if_there(feature)
        yield
      rescue LoadError => e
        raise unless e.path == feature && feature.match?(INTERNALS) && !RSpec.current_example && !Server.serving?

        warn "Warning: #{Lacks::WORDS}the file '#{feature}'"
        false
      end

      Object.include(self)
    end
  end
end
