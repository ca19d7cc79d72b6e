# frozen_string_literal: true

module Puppet
  # The corners of Puppet's evaluator that plugins reach for.
  module Pops
    autoload :Functions, 'puppet/pops/functions'
    autoload :Issues, 'puppet/pops/issues'
    autoload :Time, 'puppet/pops/time'
    autoload :Types, 'puppet/pops/types'
    autoload :Utils, 'puppet/pops/utils'

    # Where Puppet code called the running function.
    module PuppetStack
      def self.top_of_stack
        Bunraku::Link.ask('call.place')
      end

      def self.stacktrace
        [top_of_stack].reject(&:empty?)
      end
    end

    # What Hiera's backends use.
    module Lookup
      autoload :SubLookup, 'puppet/pops/lookup/sub_lookup'

      Context = Puppet::LookupContext

      # Helpers for backends.
      module HieraConfig
        def self.symkeys_to_string(value)
          case value
          when Hash
            value.to_h { |key, element| [key.is_a?(Symbol) ? key.to_s : key, symkeys_to_string(element)] }
          when Array then value.map { |element| symkeys_to_string(element) }
          else value
          end
        end
      end
    end

    module Serialization
      # A value as data, with `__ptype` for what JSON has no form for.
      module ToDataConverter
        def self.convert(value, _options = {})
          Bunraku::Link.ask('rich_data', value)
        end
      end
    end

    module Evaluator
      # Asks whether a class or resource type exists.
      module Runtime3ResourceSupport
        def self.find_resource_type_or_class(scope, name)
          name if name == 'class' || scope.call_function('defined', [name.to_s])
        end
      end
    end
  end
end
