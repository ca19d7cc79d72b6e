# frozen_string_literal: true

module Puppet
  # What `Puppet.lookup` knows.
  module Context
    # `$trusted`, as an object.
    class TrustedInformation
      FIELDS = %w[authenticated certname extensions hostname domain external].freeze

      attr_reader :to_h

      # For a node that no certificate has vouched for.
      def self.local(node)
        name = node&.parameters&.[]('clientcert')
        hostname, domain = name&.split('.', 2)
        new(FIELDS.zip(['local', name, {}, hostname, domain, {}]).to_h)
      end

      def initialize(values)
        @to_h = values
      end

      FIELDS.each { |field| define_method(field) { to_h[field] } }
    end
  end
end
