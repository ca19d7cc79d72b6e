# frozen_string_literal: true

require_relative 'gems/fixture_paths'
require_relative 'gems/voxpupuli_facts'

RSpec.configuration.strict_variables = true

module Bunraku
  module Spec
    # `bunraku test --roles`: an example for each role of a control repository, or each public class of a module, on
    # each supported system.
    class Roles
      ROLE_MODULES = %w[role roles].freeze
      NO_SYSTEMS = 'no system is known to be supported; list them under operatingsystem_support in metadata.json, or ' \
                   "save a node's facts with 'bunraku facts show > spec/factsets/NAME.json'"

      # What the examples call.
      module Judging
        # The failure points at the class, since there is no spec.
        def expect_to_compile(place)
          matcher = compile
          return if matcher.matches?(subject)

          raise RSpec::Expectations::ExpectationNotMetError, matcher.reason, [place]
        end

        # A module's class may need parameters that only its user knows.
        def skip_if_it_needs_parameters
          catalogue
        rescue Puppet::Error => e
          names = e.message.scan(/expects a value for parameter '(\w+)'/).map { |(name)| "$#{name}" }
          is_own = e.message.downcase.include?("class[#{class_name}]:")
          skip "it needs a value for #{names.join(', ')}" if is_own && names.any?
        end
      end

      def initialize(root)
        @root = root
        @is_module = !File.exist?("#{root}/environment.conf") && File.exist?("#{root}/metadata.json")
      end

      # Without `names`, all of them.
      def describe(names)
        all = classes
        unknown = names - all.keys
        abort "Error: #{unknown.first} is not among the #{noun} here" if unknown.any?
        abort "Error: there are no #{noun} in #{@root}" if all.empty?

        known = systems
        abort 'Error: facterdb has none of the supported systems, or SPEC_FACTS_OS leaves none' if known.empty?
        (names.empty? ? all : all.slice(*names)).each { |name, place| describe_class(name, place, known) }
      rescue LoadError, JSON::ParserError, RuntimeError => e
        abort "Error: #{e.message}"
      end

      private

      def noun
        @is_module ? 'public classes' : 'roles'
      end

      def describe_class(name, place, systems)
        repository = (@root unless @is_module)
        pre_condition = Dir.glob('spec/pre_conditions/*.pp', base: @root).sort.map { Manifest.site("#{@root}/#{_1}") }
        group = RSpec.describe(name, type: :class, caller: [place]) do
          include Judging
          let(:bunraku_control_repository) { repository }
          let(:environment) { 'production' }
          let(:pre_condition) { pre_condition }
          before { skip_if_it_needs_parameters } unless repository
        end
        systems.each { |system, facts| describe_system(group, system, facts, place) }
      end

      def describe_system(group, system, facts, place)
        group.context("on #{system}", caller: [place]) do
          let(:facts) { facts }
          it('compiles', caller: [place]) { expect_to_compile(place) }
        end
      end

      def modules
        @modules ||= begin
          request = Example.usual_environment.merge('modulepath' => nil, 'folder' => @root)
          Compiles.environment(request).for_plugins.modules.select { |one| ROLE_MODULES.include?(one.name) }
        end
      end

      # Each with its file and line.
      def classes
        roots = @is_module ? [@root] : modules.map(&:path)
        files = roots.flat_map { |root| Dir.glob('manifests/**/*.pp', base: root).map { "#{root}/#{_1}" } }
        files.filter_map { |file| class_in(file) }.sort.to_h
      end

      def class_in(file)
        text = Manifest.site(file).scrub
        return if @is_module && text.match?(/^\s*#\s*@api\s+private|^\s*assert_private\b/)

        found = text.match(/^[ \t]*class\s+([a-z][\w:]*)/)
        [found[1], "#{file}:#{found.pre_match.count("\n") + 1}"] if found
      end

      # Those of onceover's fact sets, or else those that a metadata.json supports.
      def systems
        sets = Dir.glob('spec/factsets/*.json', base: @root).sort
        return sets.to_h { |file| [File.basename(file, '.json'), fact_set(file)] } if sets.any?

        metadata = [@root, *(modules.map(&:path) unless @is_module)].filter_map { |root| metadata_in(root) }
        supporting = metadata.find { |data| data['operatingsystem_support'] }
        raise NO_SYSTEMS unless supporting

        add_stdlib_facts
        add_facts_for_metadata('dependencies' => [{ 'name' => 'puppet/systemd' }])
        on_supported_os(supported_os: supporting['operatingsystem_support'])
      end

      def metadata_in(root)
        JSON.parse(Manifest.site("#{root}/metadata.json")) if File.exist?("#{root}/metadata.json")
      end

      # As `puppet facts` writes it, now or formerly.
      def fact_set(file)
        data = JSON.parse(Manifest.site("#{@root}/#{file}"))
        data.key?('name') && data['values'].is_a?(Hash) ? data['values'] : data
      end
    end
  end
end
