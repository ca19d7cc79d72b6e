# frozen_string_literal: true

# What `voxpupuli/test/spec_helper` gives a suite.
require_relative 'fixture_paths'
require_relative 'voxpupuli_facts'

RSpec.configure do |rspec|
  rspec.strict_variables = true
  rspec.facter_implementation = 'rspec'
  rspec.after(:suite) { RSpec::Puppet::Coverage.report! }
end
Puppet.features.pretends_root = true

if ENV['DEBUG']
  Puppet::Util::Log.level = :debug
  Puppet::Util::Log.newdestination(:console)
end
