# frozen_string_literal: true

module Bunraku
  module Spec
    # Runs RSpec as its own program does.
    module Command
      # Fixtures have suites of their own, and acceptance tests need machines.
      LEFT_OUT = %r{\Aspec/(fixtures\z|acceptance)}.freeze

      class << self
        # The block is given the paths of the command line, and gives those to run.
        def run(arguments)
          load_rspec
          require_relative '../spec'
          runner = RSpec::Core::Runner
          runner.disable_autorun!
          runner.trap_interrupt
          options = RSpec::Core::ConfigurationOptions.new(arguments)
          given = options.options
          abort 'Error: --bisect and --drb are not supported' if given[:bisect] || given[:drb]
          exit given[:runner].call(options, $stderr, $stdout).to_i if given[:runner]

          paths = Array(given[:files_or_directories_to_run])
          given[:files_or_directories_to_run] = given[:pattern] && paths.empty? ? ['.'] : yield(paths)
          exit runner.new(options).run($stderr, $stdout).to_i
        end

        def without_fixtures(paths)
          return paths unless paths.empty? || paths.map { |path| File.expand_path(path) } == [File.expand_path('spec')]

          inside = Dir.glob('spec/*').sort.grep_v(LEFT_OUT)
          found = inside.select { |path| path.end_with?('_spec.rb') || Dir.glob("#{path}/**/*_spec.rb").any? }
          return found if found.any?

          abort "Error: there are no specs in #{File.expand_path('spec')}; 'bunraku test --roles' needs none"
        end

        private

        def load_rspec
          require 'rspec/core'
        rescue LoadError
          abort "Error: specs need RSpec, and #{RbConfig.ruby} does not have it; " \
                "run 'gem install rspec', or 'bundle exec bunraku test' if your Gemfile brings it"
        end
      end
    end
  end
end
