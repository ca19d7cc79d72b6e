# frozen_string_literal: true

require 'puppet/parameter/value_collection'

module Puppet
  # The parent of every attribute. Its class methods are the words that may stand in `newparam`.
  class Parameter
    include Util
    include Util::Errors
    include Util::Logging

    autoload :Boolean, 'puppet/parameter/boolean'
    autoload :Path, 'puppet/parameter/path'

    class << self
      include Util

      attr_accessor :name, :doc
      attr_reader :required_features

      def configure(options)
        isnamevar if options[:namevar]
        self.required_features = options[:required_features] if options[:required_features]
        options[:attributes]&.each { |name, value| send(:"#{name}=", value) }
      end

      def required_features=(features)
        @required_features = Array(features).flatten.map { |feature| feature.to_s.downcase.to_sym }
      end

      def desc(text) = self.doc = text
      def isnamevar = @isnamevar = @required = true
      def isnamevar? = @isnamevar == true
      def isrequired = @required = true
      def required? = @required == true
      def validate(&) = define_method(:unsafe_validate, &)
      def munge(&) = define_method(:unsafe_munge, &)
      def unmunge(&) = define_method(:unsafe_unmunge, &)
      def sensitive(flag = nil, &block) = define_method(:is_sensitive, &block || proc { flag })
      def nodefault = (undef_method(:default) if method_defined?(:default))
      def value_collection = @value_collection ||= ValueCollection.new
      def newvalues(*values) = values.each { |value| value_collection.newvalue(value) }
      def aliasvalue(name, other) = value_collection.aliasvalue(name, other)
      def format_value_for_display(value) = Bunraku::Link.ask('shown', value)
      def initvars = nil

      def defaultto(value = nil, &block)
        raise DevError, 'a default needs a value or a block' if value.nil? && !block

        define_method(:default, &block || proc { value })
      end
    end

    attr_accessor :resource, :parent, :sensitive

    def initialize(resource: nil, value: nil, should: nil)
      @resource = resource
      given = should || value
      self.value = given unless given.nil?
    end

    def name = self.class.name
    def provider = resource.provider
    def noop = resource.noop?
    def metaparam? = Type.metaparam?(name)
    def isnamevar? = self.class.isnamevar?
    def required? = self.class.required?
    def path = "#{resource.path}/#{name}"
    def to_s = name.to_s
    def inspect = "#{self.class.name} of #{resource}"
    def value = (unmunge(@value) unless @value.nil?)
    def unsafe_validate(value) = self.class.value_collection.validate(value)
    def unsafe_munge(value) = self.class.value_collection.munge(value)
    def unsafe_unmunge(value) = value
    def validate(value) = unsafe_validate(value)
    def munge(value) = unsafe_munge(value)
    def unmunge(value) = unsafe_unmunge(value)

    %i[file line tags].each { |detail| define_method(detail) { resource.public_send(detail) } }

    def format(template, *values)
      values = values.map { '[redacted]' } if sensitive
      Kernel.format(template, *values)
    end

    def value=(value)
      validate(value)
      @value = munge(value)
    end

    private

    def log_source = path
  end
end
