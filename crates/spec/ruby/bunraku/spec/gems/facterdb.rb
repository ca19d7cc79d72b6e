# frozen_string_literal: true

module Bunraku
  module Spec
    # Reads the files of the facterdb gem. The gem itself parses all of them for each question; here a file's name, as
    # in `4.10/debian-12-x86_64.facts`, says whether it is worth opening.
    class FactsDatabase
      # The hardware that facterdb has for these, whatever a spec asks for.
      HARDWARE = { /BSD/i => 'amd64', /Solaris/i => 'i86pc', /AIX/i => /\AIBM,/, /Windows/i => 'x86_64' }.freeze

      Query = Struct.new(:name, :release, :hardware) do
        def fits?(facts)
          os = facts['os']
          return false unless os.is_a?(Hash) && os['name'] == name

          has_hardware = hardware.is_a?(Regexp) ? hardware.match?(os['hardware']) : hardware == os['hardware']
          has_hardware && (release.nil? || release.match?(os.dig('release', 'full').to_s))
        end
      end

      class << self
        # The files of each release of Facter, the newest first.
        def own_files
          @own_files ||= begin
            folder = own_folder
            files = Dir.glob('*/*.facts', base: folder).sort.group_by { |file| File.dirname(file) }
            files.select { |version, _| Gem::Version.correct?(version) }
                 .map { |version, names| [Gem::Version.new(version), names.map { "#{folder}/#{_1}" }] }.sort.reverse
          end
        end

        private

        def own_folder
          on_path = $LOAD_PATH.find { |folder| FileTest.file?("#{folder}/facterdb.rb") }
          File.join(on_path ? File.dirname(on_path) : Gem::Specification.find_by_name('facterdb').gem_dir, 'facts')
        rescue Gem::LoadError
          raise LoadError, "the facts of each system come from the gem facterdb; run 'gem install facterdb'"
        end
      end

      # `prefix` is what the name of a system must start with.
      def initialize(version, prefix)
        unless version.to_s.match?(/\A\d+(\.\d+)+\z/)
          raise ArgumentError, ":facterversion must be such as '4.5' or '4.5.1', not '#{version}'"
        end

        @version = version
        @exact = Gem::Requirement.new("~> #{version}.0")
        major, minor = version.split('.').map(&:to_i)
        @limit = Gem::Version.new("#{major}.#{minor + 1}")
        @prefix = prefix.to_s
        @parsed = {}
      end

      # `supported` is as `metadata.json` has it.
      def systems(supported, models)
        queries = supported.flat_map { |system| queries_for(system, models) }.select { |query| wanted?(query) }
        found = queries.filter_map { |query| best(query) }.to_h { |facts| [name_of(facts['os']), facts] }
        warn "facterdb has no facts for #{queries.map(&:name).uniq.join(', ')}" if found.empty? && queries.any?
        found.select { |name, _| name.start_with?(@prefix) }
      end

      private

      def name_of(system)
        "#{system['name'].downcase}-#{system['release']['major']}-#{system['hardware']}"
      end

      def wanted?(query)
        start = "#{query.name.downcase}-"
        start.start_with?(@prefix) || @prefix.start_with?(start)
      end

      def queries_for(system, models)
        name = system['operatingsystem']
        releases = system['operatingsystemrelease']
        return models.map { |model| Query.new(name, nil, model) } unless releases

        _, forced = HARDWARE.find { |pattern, _| pattern.match?(name) }
        name = name.downcase if name.match?(/Windows/i)
        Array(releases).product(models).map do |release, model|
          Query.new(name, release_pattern(name, release.to_s), forced || model)
        end
      end

      def release_pattern(name, release)
        case name
        when /AIX/i then /\A#{Regexp.escape(release.include?('.') ? "#{release.delete('.')}00" : release)}-/
        when /Windows/i then /\A#{Regexp.escape(release.sub(/\AServer /i, ''))}\z/
        else name.match?(/Amazon/i) && release == '2' ? /\A2\z/ : /\A#{Regexp.escape(release.split.first.to_s)}/
        end
      end

      # Those of the wanted release of Facter, or else of the newest before it.
      def best(query)
        candidates = (further_files.map { |file| read(file) }.select { query.fits?(_1) } + own_candidates(query))
        by_version = candidates.to_h { |facts| [Gem::Version.new(facts['facterversion']), facts] }
        exact = by_version.keys.select { |version| @exact.satisfied_by?(version) }.max
        older = by_version.keys.select { |version| version < @limit }.max
        if older && !exact && ENV['SPEC_FACTS_STRICT'] == 'yes'
          raise ArgumentError, "facterdb has no facts of Facter #{@version} for #{query.name}"
        end

        by_version[exact || older]
      end

      def own_candidates(query)
        return [] if ENV.key?('FACTERDB_SKIP_DEFAULTDB')

        start = query.name.downcase[/\A[a-z]{0,4}/]
        FactsDatabase.own_files.each do |version, files|
          next if version >= @limit

          named = files.select { |file| File.basename(file).downcase.start_with?(start) }
          found = named.map { |file| read(file) }.select { |facts| query.fits?(facts) }
          return found if found.any?
        end
        []
      end

      def further_files
        @further_files ||= ENV.fetch('FACTERDB_SEARCH_PATHS', '').split(':').flat_map do |folder|
          Dir.glob(File.join(folder.strip, '**', '*.facts')).sort
        end
      end

      def read(file)
        @parsed[file] ||= JSON.parse(File.open(file, 'r:bom|utf-8', &:read))
      end
    end
  end
end
