# frozen_string_literal: true

require 'puppet/parameter'

module Puppet
  # An attribute that can be read from the machine and changed there.
  class Property < Parameter
    autoload :Boolean, 'puppet/property/boolean'
    autoload :Ensure, 'puppet/property/ensure'
    autoload :KeyValue, 'puppet/property/keyvalue'
    autoload :List, 'puppet/property/list'
    autoload :OrderedList, 'puppet/property/ordered_list'

    class << self
      attr_writer :array_matching, :idempotent
      attr_accessor :unmanaged

      def configure(options)
        super
        self.array_matching = options[:array_matching].to_sym if options[:array_matching]
      end

      def array_matching = @array_matching || :first
      def idempotent = @idempotent != false
      def value_name(name) = value_collection.match?(name)&.name
      def value_option(name, option) = value_collection.value(name)&.options&.[](option)

      # The block makes the machine have this value.
      def newvalue(name, options = {}, &block)
        value = value_collection.newvalue(name, options, &block)
        define_method(:"set_#{name}", &block) if block && !value.regex?
        value
      end
    end
  end
end
