# frozen_string_literal: true

require 'stringio'

# The helpers of `puppetlabs_spec_helper`.
module PuppetlabsSpec
  FIXTURE_DIR = 'spec/fixtures' unless const_defined?(:FIXTURE_DIR)

  # Temporary files, which go after the example.
  module Files
    @folders = []

    class << self
      def new_folder
        Dir.mktmpdir('bunraku-spec').tap { |folder| @folders << folder }
      end

      def cleanup
        FileUtils.rm_rf(@folders.pop) until @folders.empty?
      end
    end

    def make_absolute(path)
      File.expand_path(path)
    end

    # The file is not made.
    def tmpfilename(name)
      File.join(Files.new_folder, File.basename(name))
    end

    def tmpdir(name)
      tmpfilename(name).tap { |path| Dir.mkdir(path) }
    end
  end

  # Files under `spec/fixtures`. Those of `spec/unit/a_spec.rb` are in `spec/fixtures/unit/a`.
  module Fixtures
    def fixtures(*path)
      File.join(FIXTURE_DIR, *path)
    end

    def my_fixture_dir
      own = caller_locations.lazy.filter_map { |place| place.path[%r{/spec/(.*)_spec\.rb\z}, 1] }.first
      own ? fixtures(own) : raise('my_fixture_dir is only for a file named spec/…_spec.rb')
    end

    def my_fixture(name)
      File.join(my_fixture_dir, name).tap { |file| raise "cannot read the fixture #{file}" unless File.readable?(file) }
    end

    def my_fixture_read(name)
      File.read(my_fixture(name))
    end

    def my_fixtures(pattern = '*', flags = 0, &block)
      files = Dir.glob(File.join(my_fixture_dir, pattern), flags)
      raise "no fixture in #{my_fixture_dir} matches '#{pattern}'" if files.empty?

      block ? files.each(&block) : files
    end
  end

  # It builds Puppet's own compiler and nodes.
  module PuppetInternals
    %i[resource compiler node scope function_method].each do |name|
      define_singleton_method(name) { |*| Bunraku::Spec::Lacks.refuse("PuppetlabsSpec::PuppetInternals.#{name}") }
    end
  end
end

RSpec::Matchers.define :have_matching_element do |pattern|
  match { |list| list.any? { |element| element =~ pattern } }
end

RSpec::Matchers.define :exit_with do |status|
  supports_block_expectations
  match do |block|
    block.call
    false
  rescue SystemExit => e
    e.status == status
  end
end

RSpec::Matchers.define :have_printed do |expected|
  supports_block_expectations
  match do |block|
    streams = [$stdout, $stderr]
    $stdout = $stderr = StringIO.new
    block.call
    @actual = $stdout.string
    @actual.index(expected)
  ensure
    $stdout, $stderr = streams
  end
end

RSpec.configure do |rspec|
  rspec.extend PuppetlabsSpec::Files
  rspec.extend PuppetlabsSpec::Fixtures
  rspec.include PuppetlabsSpec::Fixtures

  rspec.before do
    @logs = []
    @log_level = Puppet::Util::Log.level
    Puppet::Util::Log.newdestination(Puppet::Test::LogCollector.new(@logs))
  end

  rspec.after do
    PuppetlabsSpec::Files.cleanup
    Puppet::Util::Log.close_all
    Puppet::Util::Log.level = @log_level if @log_level
  end
end
