# frozen_string_literal: true

# What `puppetlabs_spec_helper/module_spec_helper` gives a suite.
require_relative 'fixture_paths'
require_relative 'puppetlabs'

def param_value(catalog, type, title, name)
  catalog.resource(type, title).parameters[name.to_sym]
end

# The file has each of these lines, in any order.
def verify_contents(catalog, title, lines)
  content = param_value(catalog, 'file', title, :content)
  expect(content.split("\n") & lines).to match_array(lines.uniq)
end

RSpec.configure do |rspec|
  rspec.module_path = [rspec.module_path, *ENV.fetch('MODULEPATH', nil)].join(':')
  rspec.strict_variables = ENV['STRICT_VARIABLES'] != 'no'
end
Puppet.features.pretends_root = true

if ENV['SIMPLECOV'] == 'yes'
  require 'simplecov'
  SimpleCov.start do
    track_files 'lib/**/*.rb'
    add_filter %w[/spec /vendor /.vendor]
  end
end
