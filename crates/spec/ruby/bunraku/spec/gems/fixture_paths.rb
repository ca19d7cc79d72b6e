# frozen_string_literal: true

# Points specs at `spec/fixtures`, as every helper does.
RSpec.configure do |rspec|
  rspec.environmentpath = File.expand_path('spec')
  rspec.module_path = File.expand_path('spec/fixtures/modules')
end

# A module may offer helpers to the specs of those that depend on it.
$LOAD_PATH.concat(Dir.glob('spec/fixtures/modules/*/spec/lib').sort.map { File.expand_path(_1) } - $LOAD_PATH)

# It adds notes to a pull request.
if ENV['GITHUB_ACTIONS'] == 'true' && Gem.find_files('rspec/github.rb').any?
  RSpec.configuration.formatter = 'RSpec::Github::Formatter'
end
