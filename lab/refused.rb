# frozen_string_literal: true

# Finds the trials that the real Puppet refuses before it applies anything, inside a lab machine.
#
#   ruby refused.rb MANIFESTS MODULEPATH
#
# Prints a line of JSON: the number of each refused trial, with the error.

require 'json'
require 'puppet'

def refusal(manifest, modules, facts)
  Puppet[:code] = File.read(manifest)
  environment = Puppet::Node::Environment.create(:production, [modules])
  node = Puppet::Node.new('node.example.test', environment: environment)
  node.fact_merge(Puppet::Node::Facts.new(node.name, facts.dup))
  environments = Puppet::Environments::Static.new(environment)
  Puppet.override(environments: environments, current_environment: environment, rich_data: true) do
    catalog = Puppet::Parser::Compiler.compile(node).to_resource
    Puppet::Pops::Evaluator::DeferredResolver.resolve_and_replace(node.facts, catalog, environment, false)
    catalog.to_ral.finalize
  end
  nil
rescue StandardError => e
  e.message.scrub
end

manifests, modules = ARGV
Puppet.initialize_settings(['--confdir=/case/etc', '--vardir=/case/var'])
Puppet::Util::Log.level = :crit
$LOAD_PATH.concat(Dir["#{modules}/*/lib"])
facts = Facter.to_hash.merge('clientversion' => Puppet.version)
refusals = Dir["#{manifests}/*.pp"].to_h { |path| [path[/t(\d+)\.pp\z/, 1], refusal(path, modules, facts)] }
puts JSON.generate(refusals.compact)
