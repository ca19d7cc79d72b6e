# frozen_string_literal: true

# For the task of an inventory plugin: fills in a `target_mapping`, whose strings are paths such as `network.0.ip`.
module RubyPluginHelper
  # The paths that a mapping uses, each as its parts.
  def required_data(template)
    paths = []
    postwalk_vals(template) do |leaf|
      paths |= [leaf] if leaf.is_a?(String)
    end
    paths.map { |path| path.split('.') }
  end

  # The mapping, with what `lookup` holds in place of each path.
  def apply_mapping(template, lookup, accept_nil = false)
    postwalk_vals(template) do |part|
      next part if part.is_a?(Hash) || part.is_a?(Array)
      raise "a value in target_mapping must be a string, not #{part.class}" unless part.is_a?(String)

      found = lookup.dig(*part.split('.').map { |step| Integer(step, exception: false) || step })
      raise "there is no value at '#{part}'" if found.nil? && !accept_nil

      found
    end
  end

  # Replaces each value by what the block gives for it, from the inside out.
  def postwalk_vals(data, skip_top = false, &replace)
    inside = ->(value) { postwalk_vals(value, &replace) }
    data = data.transform_values(&inside) if data.is_a?(Hash)
    data = data.map(&inside) if data.is_a?(Array)
    skip_top ? data : replace.call(data)
  end
end
