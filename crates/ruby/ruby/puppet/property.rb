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

      def array_matching
        @array_matching || :first
      end

      def idempotent
        @idempotent != false
      end

      def value_name(name)
        value_collection.match?(name)&.name
      end

      def value_option(name, option)
        value_collection.value(name)&.options&.[](option)
      end

      # The block makes the machine have this value.
      def newvalue(name, options = {}, &block)
        value = value_collection.newvalue(name, options, &block)
        define_method(:"set_#{name}", &block) if block && !value.regex?
        value
      end
    end

    attr_reader :shouldorig
    attr_writer :noop

    def match_all?
      self.class.array_matching == :all
    end

    def idempotent?
      self.class.idempotent
    end

    def value
      should
    end

    def given_value
      shouldorig&.size == 1 ? shouldorig.first : shouldorig
    end

    def defer(value)
      @should = @shouldorig = [value]
    end

    def retrieve
      provider.send(name)
    end

    def sync
      set(should)
    end

    def safe_insync?(current)
      @should.nil? || insync?(current)
    end

    def property_matches?(current, desired)
      current == desired || current == desired.to_s
    end

    def is_to_s(value)
      self.class.format_value_for_display(value)
    end

    def should_to_s(value)
      self.class.format_value_for_display(value)
    end

    def should
      return if @should.nil?
      return @should.first if @should.first.is_a?(Bunraku::DeferredValue)

      match_all? ? @should.map { |each| unmunge(each) } : unmunge(@should.first)
    end

    def should=(values)
      @defaulted = false
      @shouldorig = values.is_a?(Array) ? values : [values]
      @shouldorig.each { |each| validate(each) }
      @should = @shouldorig.map { |each| munge(each) }
    end

    def value=(values)
      self.should = values
    end

    def unsafe_validate(value)
      super
      validate_features_per_value(value)
    end

    def validate_features_per_value(value)
      needed = Array(self.class.value_option(self.class.value_name(value), :required_features))
      return if needed.empty? || provider.nil? || provider.satisfies?(needed)

      raise ArgumentError, "#{name} => #{value} needs a provider with the features #{needed.join(', ')}"
    end

    def insync?(current)
      return true if @should.empty?
      return @should.any? { |desired| property_matches?(current, desired) } unless match_all?

      [@should, @should.map(&:to_s)].include?(current)
    end

    # Whether `current` would be in sync if `desired` were wanted.
    def insync_values?(desired, current)
      kept = [@should, @shouldorig]
      self.should = desired
      insync?(current)
    ensure
      @should, @shouldorig = kept
    end

    # By the block of the value, or else through the provider.
    def set(value)
      allowed = self.class.value_collection.match?(value)
      return call_provider(value) unless allowed&.block

      allowed.regex? ? instance_eval(&allowed.block) : send(:"set_#{allowed.name}")
    end

    def call_provider(value)
      raise Error, "its provider cannot set #{name}" unless provider.respond_to?(:"#{name}=")

      provider.send(:"#{name}=", value)
    end

    def event_name
      self.class.value_option(self.class.value_name(should), :event)
    end

    def change_to_s(current, desired)
      return "set to #{should_to_s(desired)}" if current == :absent
      return "removed, and was #{is_to_s(current)}" if [:absent, [:absent]].include?(desired)

      "changed #{is_to_s(current)} to #{should_to_s(desired)}"
    end
  end
end
