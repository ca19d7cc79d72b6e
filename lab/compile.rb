# frozen_string_literal: true

# Compiles catalogs with the real Puppet, inside a lab machine.
#
#   ruby compile.rb MODE JOBS.json
#
# A job has "arguments", the command line of `bunraku catalog compile`, and "result", the file that gets the catalog or
# the error. RESULT.seconds gets the elapsed time and the CPU time.
#
#   apart   each job has its own settings, in a fork of its own
#   cold    all jobs share the settings of the first, and each runs in a fork of its own
#   warm    they also share one process and its loaded environment, as on a server

require 'json'
require 'puppet'

# One catalog to compile.
class Job
  def initialize(fields)
    @arguments = fields.fetch('arguments')
    @result = fields.fetch('result')
  end

  # What follows `catalog compile NODE`.
  def settings
    @arguments.drop(3)
  end

  def node
    @arguments[2]
  end

  def perform
    before = clocks
    File.write(@result, catalog_or_error { yield if block_given? })
    seconds = clocks.zip(before).map { |now, start| now - start }
    File.write("#{@result}.seconds", JSON.generate(seconds))
  end

  private

  def clocks
    [Process.clock_gettime(Process::CLOCK_MONOTONIC), Process.times.to_a.sum]
  end

  def facts
    file = @arguments[@arguments.index('--facts') + 1]
    Puppet::Node::Facts.new(node, JSON.parse(File.read(file)))
  end

  def catalog_or_error
    yield
    JSON.generate(compile, max_nesting: false)
  rescue StandardError, ScriptError, SystemStackError => e
    file, line = e.message.match(/\(file: ([^,)]+), line: (\d+)/)&.captures
    # The address of an object differs from run to run.
    JSON.generate(error: e.message.scrub.gsub(/0x\h{8,}/, '0x'), file: file, line: line&.to_i)
  end

  def compile
    environment = current_environment
    trusted = Puppet::Context::TrustedInformation.new('local', node, {})
    Puppet.override(trusted_information: trusted, current_environment: environment, rich_data: true) do
      catalogs = Puppet::Resource::Catalog.indirection
      catalogs.find(node, environment: environment, facts: facts, facts_format: 'application/json').to_data_hash
    end
  end
end

def current_environment
  Puppet.lookup(:environments).get!(Puppet[:environment])
end

def configure(settings)
  Puppet.initialize_settings(settings)
  Puppet::Node::Facts.indirection.terminus_class = :memory
end

def in_fork
  child = fork do
    yield
    exit!(0)
  end
  Process.wait(child)
end

def compile_apart(job)
  job.perform do
    configure(job.settings + ['--certname', job.node])
    Puppet::Util::Log.newdestination(:console) if ENV['VERBOSE']
    current_environment.each_plugin_directory { |folder| $LOAD_PATH << folder }
  end
end

mode, list = ARGV
jobs = JSON.parse(File.read(list)).map { |fields| Job.new(fields) }
if mode == 'apart'
  jobs.each { |job| in_fork { compile_apart(job) } }
else
  # Debian's copies of the core modules are hidden, since Bunraku does not get them either.
  configure(jobs.first.settings + %w[--environment_timeout unlimited --vendormoduledir /nonexistent])
  Puppet::Util::Log.level = :crit
  jobs.each { |job| mode == 'cold' ? in_fork { job.perform } : job.perform }
end
