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

    # These need no attribute. `newattr` is below.
    CHEAP = %i[newattr title type ref to_s inspect catalog catalog= path to_bunraku].freeze

    def mirror(catalog, description)
      @catalog = catalog
      @title = description['title']
      @place = description['index']
      @unread = description
      self
    end

    (Puppet::Type::Values.instance_methods + Puppet::Type::Lifecycle.instance_methods - CHEAP).each do |name|
      define_method(name) do |*arguments, &block|
        read_attributes if @unread
        super(*arguments, &block)
      end
    end

    def newattr(name)
      read_attributes if @unread
      @is_live ? super&.extend(Attribute) : super
    end

    def pass_on(name)
      attribute = parameter(name)
      value = attribute.given_value
      return if value.nil? || value.is_a?(DeferredValue)

      is_secret = attribute.sensitive || catalog.has_revealed_secret
      value = Puppet::Pops::Types::PSensitiveType::Sensitive.new(value) if is_secret
      Link.ask('catalog.amend', @place, name.to_s, value)
    end

    private

    def read_attributes
      declared = catalog.declared(@unread)
      @unread = nil
      catalog.before(@place) { initialize(declared) }
      @parameters.each_value { |attribute| attribute.extend(Attribute) }
      @is_live = true
    end
  end
end
