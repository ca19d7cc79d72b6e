# frozen_string_literal: true

require 'bunraku/deferred_value'
require 'bunraku/layout'
require 'puppet/parameter/value_collection'

module Puppet
  # The parent of every attribute. Its class methods are the words that may stand in `newparam`.
  class Parameter
    include Util
    include Util::Errors
    include Util::Logging

    autoload :Boolean, 'puppet/parameter/boolean'
    autoload :Path, 'puppet/parameter/path'

    # Few parameters unmunge their value, and plugins read those of the others in their inner loops.
    module Unmunging
      def value
        munged = super
        munged.nil? || munged.is_a?(Bunraku::DeferredValue) ? munged : unmunge(munged)
      end
    end

    class << self
      include Util

      attr_accessor :name, :doc, :default
      attr_reader :required_features

      def method_added(name)
        super
        case name
        when :unmunge, :unsafe_unmunge then notice_unmunging
        when :default then Bunraku::Layout::KNOWN.clear
        end
      end

      def include(*)
        super.tap { notice_unmunging }
      end

      def configure(options)
        isnamevar if options[:namevar]
        self.required_features = options[:required_features] if options[:required_features]
        options[:attributes]&.each { |name, value| send(:"#{name}=", value) }
      end

      def required_features=(features)
        @required_features = Array(features).flatten.map { |feature| feature.to_s.downcase.to_sym }
      end

      def desc(text)
        self.doc = text
      end

      def isnamevar
        Bunraku::Layout::KNOWN.clear
        @isnamevar = @required = true
      end

      def isnamevar?
        @isnamevar == true
      end

      def isrequired
        @required = true
      end

      def required?
        @required == true
      end

      def validate(&block)
        define_method(:unsafe_validate, &block)
      end

      def munge(&block)
        define_method(:unsafe_munge, &block)
      end

      def unmunge(&block)
        define_method(:unsafe_unmunge, &block)
      end

      def sensitive(flag = nil, &block)
        define_method(:is_sensitive, &block || proc { flag })
      end

      def nodefault
        (undef_method(:default) if method_defined?(:default))
      end

      def value_collection
        @value_collection ||= ValueCollection.new
      end

      def newvalues(*values)
        values.each { |value| value_collection.newvalue(value) }
      end

      def aliasvalue(name, other)
        value_collection.aliasvalue(name, other)
      end

      def format_value_for_display(value)
        Bunraku::Link.ask('shown', value)
      end

      def initvars
        nil
      end

      def defaultto(value = nil, &block)
        raise DevError, 'a default needs a value or a block' if value.nil? && !block

        define_method(:default, &block || proc { value })
      end

      private

      # A property unmunges each of its values by itself.
      def notice_unmunging
        return if equal?(Parameter) || self <= Unmunging || method_defined?(:should)
        return if %i[unmunge unsafe_unmunge].all? { |name| instance_method(name).owner == Parameter }

        include Unmunging
      end
    end

    attr_accessor :resource, :parent, :sensitive, :defaulted
    attr_reader :value

    def initialize(resource: nil, value: nil, should: nil)
      @resource = resource
      given = should || value
      self.value = given unless given.nil?
    end

    def name
      self.class.name
    end

    def provider
      resource.provider
    end

    def noop
      resource.noop?
    end

    def metaparam?
      Type.metaparam?(name)
    end

    def isnamevar?
      self.class.isnamevar?
    end

    def required?
      self.class.required?
    end

    def path
      "#{resource.path}/#{name}"
    end

    def to_s
      name.to_s
    end

    def inspect
      "#{self.class.name} of #{resource}"
    end

    def unsafe_validate(value)
      self.class.value_collection.validate(value)
    end

    def unsafe_munge(value)
      self.class.value_collection.munge(value)
    end

    def unsafe_unmunge(value)
      value
    end

    def validate(value)
      unsafe_validate(value)
    end

    def munge(value)
      unsafe_munge(value)
    end

    def unmunge(value)
      unsafe_unmunge(value)
    end

    %i[file line tags].each { |detail| define_method(detail) { resource.public_send(detail) } }

    def format(template, *values)
      values = values.map { '[redacted]' } if sensitive
      Kernel.format(template, *values)
    end

    def given_value
      value
    end

    def log(message)
      resource.log(message)
    end

    # A value that is yet to come is neither checked nor munged.
    def defer(value)
      @value = value
    end

    def value=(value)
      validate(value)
      @defaulted = false
      @value = munge(value)
    end

    private

    def log_source
      path
    end
  end
end
