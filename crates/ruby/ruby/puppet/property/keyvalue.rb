# frozen_string_literal: true

module Puppet
  class Property
    # A property whose value is a set of pairs. A parameter says whether they are the whole set.
    class KeyValue < Property
      def separator
        '='
      end

      def delimiter
        ';'
      end

      def membership
        :key_value_membership
      end

      def inclusive?
        resource[membership] == :inclusive
      end

      def hash_to_key_value_s(pairs)
        pairs.compact.map { |pair| pair.join(separator) }.join(delimiter)
      end

      def should_to_s(pairs)
        pairs.is_a?(Hash) ? hash_to_key_value_s(pairs) : super
      end
      alias is_to_s should_to_s
      def retrieve
        provider&.send(name) || :absent
      end

      def insync?(current)
        !current || current == should
      end

      def hashify_should
        pairs = @should.first.is_a?(Hash) ? @should.first : @should.map { |text| text.split(separator, 2) }
        pairs.to_h { |key, value| [key.to_s.strip.to_sym, value.to_s] }
      end

      def should
        return unless @should

        current = retrieve
        current = {} if current == :absent
        current = current.transform_values { nil } if inclusive?
        current.merge(hashify_should)
      end
    end
  end
end
