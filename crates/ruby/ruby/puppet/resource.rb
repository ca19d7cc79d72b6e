# frozen_string_literal: true

module Puppet
  # A reference to a resource, with its attributes if they are known.
  class Resource
    include Enumerable

    CAPITALIZED = {} # rubocop:disable Style/MutableConstant
    private_constant :CAPITALIZED

    autoload :Finder, 'puppet/resource/finder'

    # Plugins get the run's own catalog, and rescue this from its `add_resource`.
    module Catalog
      class DuplicateResourceError < Error; end
    end

    attr_reader :type, :title, :parameters, :tags, :sensitive_parameters
    attr_accessor :catalog, :file, :line

    # Without a title, `type` is a whole reference.
    def self.type_and_title(type, title = nil)
      if title.nil?
        parts = type.to_s.match(/^([^\[\]]+)\[(.+)\]$/m)
        raise ArgumentError, "'#{type}' is not a reference such as File[/x]" unless parts

        type, title = parts.captures
      end
      type = capitalize(type)
      title = capitalize(title) if type == 'Class' && !title.to_s.casecmp?('main')
      [type, title]
    end

    def self.indirection
      Finder
    end

    def self.capitalize(name)
      (CAPITALIZED[name] ||= name.to_s.delete_prefix('::').split('::').map(&:capitalize).join('::')).dup
    end

    def initialize(type, title = nil, attributes = {})
      @type, @title = Resource.type_and_title(type.is_a?(Class) ? type.name : type, title)
      @parameters = (attributes[:parameters] || {}).transform_keys(&:to_sym)
      @catalog, @file, @line = attributes.values_at(:catalog, :file, :line)
      @tags = attributes[:tags].to_a
      @sensitive_parameters = attributes[:sensitive_parameters].to_a.map(&:to_sym)
    end

    def [](name)
      parameters[name.to_sym]
    end

    def []=(name, value)
      parameters[name.to_sym] = value
    end

    def each(&block)
      parameters.each(&block)
    end

    def include?(name)
      parameters.key?(name.to_sym)
    end
    alias has_key? include?
    def delete(name)
      parameters.delete(name.to_sym)
    end

    def keys
      parameters.keys
    end

    def length
      parameters.length
    end

    def resolve
      catalog&.resource(ref)
    end

    def resource_type
      Type.type(type)
    end

    def key_attributes
      resource_type&.key_attributes || [:name]
    end

    def valid_parameter?(name)
      resource_type.valid_parameter?(name)
    end

    def tagged?(*names)
      names.flatten.any? { |name| tags.include?(name.to_s.downcase) }
    end

    def to_ral
      resource_type.new(self)
    end

    def to_hash
      { name: title }.merge(parameters)
    end

    def name
      "#{type}/#{title}"
    end

    def ref
      "#{@type}[#{title}]"
    end
    alias to_s ref
    alias to_ref ref
    def inspect
      "#{ref}#{to_hash.inspect}"
    end

    def ==(other)
      other.respond_to?(:ref) && ref == other.ref
    end

    def to_bunraku
      ['reference', type, title.to_s, true]
    end
  end
end
