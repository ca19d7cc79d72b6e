# frozen_string_literal: true

module Bolt
  # Small helpers for data.
  module Util
    class << self
      def windows?
        false
      end

      def deep_merge(under, over)
        under.merge(over) { |_key, old, new| old.is_a?(Hash) && new.is_a?(Hash) ? deep_merge(old, new) : new }
      end

      def deep_clone(data)
        walk_vals(data) { |value| value.is_a?(String) ? value.dup : value }
      end

      def symbolize_top_level_keys(hash)
        hash.transform_keys { |key| key.respond_to?(:to_sym) ? key.to_sym : key }
      end

      # Replaces each key by what the block gives for it.
      def walk_keys(data, &replace)
        return data.map { |element| walk_keys(element, &replace) } if data.is_a?(Array)
        return data unless data.is_a?(Hash)

        data.transform_keys(&replace).transform_values { |value| walk_keys(value, &replace) }
      end

      # Replaces each value by what the block gives for it, from the outside in.
      def walk_vals(data, skip_top = false, &replace)
        map_inside(skip_top ? data : replace.call(data)) { |value| walk_vals(value, &replace) }
      end

      # The same from the inside out.
      def postwalk_vals(data, skip_top = false, &replace)
        replaced = map_inside(data) { |value| postwalk_vals(value, &replace) }
        skip_top ? replaced : replace.call(replaced)
      end

      private

      def map_inside(data, &block)
        case data
        when Hash then data.transform_values(&block)
        when Array then data.map(&block)
        else data
        end
      end
    end
  end
end
