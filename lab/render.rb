# frozen_string_literal: true

# Renders ERB templates with the lab's Ruby, for `conformance/record templates`.
#
#   ruby render.rb <OLD >NEW
#
# The first line holds the variables, as JSON. Each further line is an array of a template and its result.

%w[base64 erb json shellwords yaml].each { |library| require library }

variables, *cases = $stdin.readlines
puts variables
cases.each do |line|
  template = JSON.parse(line).first
  # A template may change its variables, so each gets its own. As in Puppet, an undef one is not set.
  context = Object.new
  JSON.parse(variables).compact.each { |name, value| context.instance_variable_set("@#{name}", value) }
  source = ERB.new(template, trim_mode: '-').src
  puts JSON.generate([template, context.instance_eval('binding', __FILE__, __LINE__).eval(source)])
end
