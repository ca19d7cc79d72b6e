# frozen_string_literal: true

# Prints, as JSON, each resource of a report to which something happened, and each whose refresh an earlier run had
# kept. It needs no Puppet.
#
#   ruby statuses.rb REPORT.yaml

require 'json'
require 'yaml'

FLAGS = %w[skipped failed restarted failed_to_restart].freeze

def summary(name, status)
  events = status['events']
  outcome = events.map { |event| "#{event['property'] || '-'} #{event['status']}" }
  outcome += FLAGS.select { |flag| status[flag] }.map { |flag| "(#{flag})" }
  messages = events.map { |event| "#{name}: #{event['message']}".scrub }
  { name: name.scrub, path: status['containment_path'] || [], outcome: outcome, messages: messages }
end

# Without its tags, a report is plain data.
report = YAML.unsafe_load(File.read(ARGV[0]).scrub.gsub(%r{ !ruby/(object|exception)\S*}, ''))
statuses = report['resource_statuses'].map { |name, status| summary(name, status) }
kept = report['logs'].select { |line| line['message'] == 'a refresh is still due' }.map { |line| line['source'] }
puts JSON.generate(statuses: statuses.reject { |status| status[:outcome].empty? }, kept: kept)
