# frozen_string_literal: true

# Evaluates expressions with the real Puppet, inside a lab machine, for `conformance/record functions`.
#
#   ruby evaluate.rb JOB.json RESULT.json
#
# The job has "modulepath", "strict", "facts" and "manifests". Each manifest declares Notify[r], and its result is that
# resource's message, or the error.

require 'json'
require 'puppet'

def evaluate(manifest, job)
  Puppet[:code] = manifest
  environment = Puppet::Node::Environment.create(:production, job['modulepath'])
  node = Puppet::Node.new('n', environment: environment)
  node.fact_merge(Puppet::Node::Facts.new('n', job['facts'].dup))
  environments = Puppet::Environments::Static.new(environment)
  Puppet.override(environments: environments, current_environment: environment, rich_data: true) do
    { value: Puppet::Parser::Compiler.compile(node).resource('Notify', 'r')[:message].scrub }
  end
rescue StandardError, ScriptError, SystemStackError => e
  { error: e.message.scrub }
end

job = JSON.parse(File.read(ARGV[0]))
Puppet.initialize_settings(['--strict', job['strict']])
Puppet::Util::Log.level = :crit
File.write(ARGV[1], JSON.generate(job['manifests'].map { |manifest| evaluate(manifest, job) }))
