# frozen_string_literal: true

require 'puppet/type'

module Bunraku
  # A resource of the run that Ruby does not apply, or not yet. Plugins look through the whole catalog for a few
  # resources, so its attributes are set up only when one is asked for. Setting one sets it in the run.
  module Mirror
    # An attribute of such a resource.
    module Attribute
      def sensitive=(is_secret)
        super
        resource.pass_on(name) if is_secret
      end

      %i[value= should=].each do |setter|
        define_method(setter) do |value|
          super(value)
          resource.pass_on(name)
        end
      end
    end

    # These need no attribute. The first two are below.
    CHEAP = %i[[]= newattr title type ref to_s inspect catalog catalog= path to_bunraku].freeze

    # A class whose objects pass for resources of the type itself.
    def self.class_for(type)
      Class.new(type) do
        include Mirror

        define_method(:class) { type }
        define_method(:instance_of?) { |other| type.equal?(other) }
      end
    end

    def mirror(catalog, index, title)
      @catalog = catalog
      @title = title
      @place = index
      @unread = true
      @early = {}
      self
    end

    (Puppet::Type::Values.instance_methods + Puppet::Type::Lifecycle.instance_methods - CHEAP).each do |name|
      define_method(name) do |*arguments, &block|
        read_attributes if @unread
        super(*arguments, &block)
      end
    end

    # Bunraku checks a value of a built-in type by itself, so setting one needs none of the others.
    def []=(name, value)
      if @unread && self.class.native? && self.class.validattr?(name) && !value.nil?
        amend(name, @early[name] = value, false)
      else
        read_attributes if @unread
        super
      end
    end

    def newattr(name)
      read_attributes if @unread
      @is_live ? super&.extend(Attribute) : super
    end

    def pass_on(name)
      attribute = parameter(name)
      amend(name, attribute.given_value, attribute.sensitive)
    end

    private

    def amend(name, value, is_secret)
      return if value.nil? || value.is_a?(DeferredValue)

      value = Puppet::Pops::Types::PSensitiveType::Sensitive.new(value) if is_secret || catalog.has_revealed_secret
      Link.ask('catalog.amend', @place, name.to_s, value)
    end

    def read_attributes
      declared = catalog.declared_at(@place)
      @unread = nil
      # Bunraku makes these changes only at the end of the step.
      @early.each { |name, value| declared[name] = value }
      catalog.before(@place) { initialize(declared) }
      @parameters.each_value { |attribute| attribute.extend(Attribute) }
      @is_live = true
    end
  end
end
