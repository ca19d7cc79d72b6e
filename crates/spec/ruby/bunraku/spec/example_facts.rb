# frozen_string_literal: true

module Bunraku
  module Spec
    # The facts of a node. Most examples have those of the one before, and then nothing is merged or sent again.
    class ExampleFacts
      LIMIT = 128
      IPV6_ADDRESS = 'FE80:0000:0000:0000:AAAA:AAAA:AAAA'

      # All that they are made from. `renames` says that the node's name wins over the given facts.
      Given = Struct.new(:defaults, :own, :node, :environment, :renames, :has_address)

      class << self
        def forget
          @known = {}
          @last_given = nil
          @count = 0
        end

        def of(given)
          return @last if given.eql?(@last_given)

          key = key_of(given)
          @known.clear if @known.size >= LIMIT
          facts = @known[key] ||= new(given, @count += 1, @known.size)
          # A copy, since a spec may change its hash in place.
          @last_given = (facts.copy ||= Marshal.load(key) if key.is_a?(String))
          @last = facts
        end

        # With text for every key.
        def plain(value)
          case value
          when Hash then value.to_h { |key, inner| [key.to_s, plain(inner)] }
          when Array then value.map { |element| plain(element) }
          when Symbol then value.to_s
          else value
          end
        end

        private

        # Facts that Marshal can't write, as with a default block, are like no others.
        def key_of(given)
          Marshal.dump(given)
        rescue TypeError
          Object.new
        end
      end
      forget

      # `serial` is never used again, and `number` is that under which Bunraku keeps them.
      attr_reader :values, :serial
      attr_accessor :copy

      def initialize(given, serial, number)
        @values = merged(given)
        @serial = serial
        @number = number
      end

      def number
        Server.ask('facts', @number, values) unless @is_sent
        @is_sent = true
        @number
      end

      def windows?
        os = values['os'].is_a?(Hash) ? values['os'] : {}
        name = values['operatingsystem'] || values['osfamily'] || os['name'] || os['family']
        name.to_s.casecmp?('windows')
      end

      private

      def merged(given)
        node = given.node
        names = { 'hostname' => node.split('.').first, 'fqdn' => node, 'domain' => node.split('.', 2).last }
        of_node = names.merge('clientcert' => node)
        of_node['ipaddress6'] = IPV6_ADDRESS if given.has_address
        facts = with_fallbacks(ExampleFacts.plain(given.defaults), of_node)
        facts['networking'] = with_fallbacks(facts['networking'] || {}, names)
        facts.merge!({ 'clientversion' => Puppet.version, 'environment' => given.environment },
                     ExampleFacts.plain(given.own))
        facts.merge!(of_node, { 'networking' => (facts['networking'] || {}).merge(names) }) if given.renames
        facts.transform_keys(&:downcase)
      end

      def with_fallbacks(facts, fallbacks)
        facts.merge(fallbacks) { |_, own, fallback| own.nil? ? fallback : own }
      end
    end
  end
end
