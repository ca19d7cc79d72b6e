# frozen_string_literal: true

# Points RSpec, which is loaded already, at Bunraku.
#
# This process starts `bunraku test --serve`, and is that program's Ruby host. `compiles` asks it for catalogs, which
# stay there. `groups` and `matchers/` are what rspec-puppet gives a spec, `gems/` is what its companions give, and
# `puppet/` fits the plugin interfaces to examples.

require 'rspec'
require 'rspec/expectations'
require 'fileutils'
require 'pathname'
require 'set'
require 'tmpdir'

require_relative 'spec/server'
Bunraku::Spec::Server.start

require 'puppet'
require 'facter'

%w[
  lacks stubs example_facts compiles resource catalog manifest example function coverage groups required_gems parallel
  puppet/context puppet/logs puppet/facter puppet/functions puppet/scopes puppet/catalog
].each { |name| require_relative "spec/#{name}" }

module Bunraku
  # Modules' rspec-puppet suites.
  module Spec
    autoload :Validation, "#{__dir__}/spec/validation"
    autoload :Explanation, "#{__dir__}/spec/explanation"
  end
end

require_relative 'spec/configuration'
