# frozen_string_literal: true

require_relative 'supported_os'

module Bunraku
  module Spec
    # What `voxpupuli/test/facts` gives a suite, everywhere.
    module VoxpupuliFacts
      STDLIB_FACTS = {
        puppet_environmentpath: '/etc/puppetlabs/code/environments', puppet_vardir: '/opt/puppetlabs/puppet/cache',
        root_home: '/root'
      }.freeze
      SERVICE_PROVIDERS = {
        'archlinux' => 'systemd', 'debian' => 'systemd', 'redhat' => 'systemd', 'suse' => 'systemd',
        'darwin' => 'launchd', 'freebsd' => 'freebsd', 'gentoo' => 'openrc', 'openbsd' => 'openbsd',
        'windows' => 'windows'
      }.freeze

      def self.service_provider(system)
        family = system['family'].downcase
        family == 'suse' && system['release']['major'].to_i < 12 ? 'redhat' : SERVICE_PROVIDERS.fetch(family, 'init')
      end

      def self.merge_into(facts, overrides)
        overrides.each do |name, value|
          next facts[name] = value unless value.is_a?(Hash)

          merge_into(facts[name] ||= {}, value.transform_keys(&:to_s))
        end
        facts
      end

      private

      # A copy, with these merged in at any depth.
      def override_facts(facts, **overrides)
        VoxpupuliFacts.merge_into(Marshal.load(Marshal.dump(facts)), overrides)
      end

      # The facts that the module's dependencies would add.
      def add_mocked_facts!
        add_facts_for_metadata(RspecPuppetFacts.metadata)
      end

      def add_facts_for_metadata(metadata)
        Array(metadata&.fetch('dependencies', nil)).each do |dependency|
          case dependency['name']&.sub('-', '/')
          when 'puppetlabs/stdlib' then add_stdlib_facts
          when 'puppet/systemd', 'camptocamp/systemd'
            add_custom_fact(:systemd, ->(_, facts) { facts[RspecPuppetFacts.key(:service_provider)] == 'systemd' })
          end
        end
      end

      def add_stdlib_facts
        STDLIB_FACTS.each { |name, value| add_custom_fact(name, value) }
        provider = ->(_, facts) { VoxpupuliFacts.service_provider(facts[RspecPuppetFacts.key(:os)]) }
        add_custom_fact(:service_provider, provider)
      end
    end
  end
end

Object.include(RspecPuppetFacts, Bunraku::Spec::VoxpupuliFacts)
