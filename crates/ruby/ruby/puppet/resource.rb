# frozen_string_literal: true

module Puppet
  # A reference to a resource, with its attributes if they are known.
  class Resource
    include Enumerable

    autoload :Finder, 'puppet/resource/finder'

    attr_reader :type, :title, :parameters, :tags, :sensitive_parameters
    # `incomplete` says that deferred attributes are still missing.
    attr_accessor :catalog, :file, :line, :incomplete

    # Without a title, `type` is a whole reference.
    def self.type_and_title(type, title = nil)
      if title.nil?
        parts = type.to_s.match(/\A([^\[\]]+)\[(.+)\]\z/m)
        raise ArgumentError, "'#{type}' is not a reference such as File[/x]" unless parts

        type, title = parts.captures
      end
      type = capitalize(type)
      title = capitalize(title) if type == 'Class' && !title.to_s.casecmp?('main')
      [type, title]
    end

    def self.indirection = Finder
    def self.capitalize(name) = name.to_s.delete_prefix('::').split('::').map(&:capitalize).join('::')

    def initialize(type, title = nil, attributes = {})
      @type, @title = Resource.type_and_title(type, title)
      @parameters = (attributes[:parameters] || {}).transform_keys(&:to_sym)
      @catalog, @file, @line, @incomplete = attributes.values_at(:catalog, :file, :line, :incomplete)
      @tags = attributes[:tags].to_a
      @sensitive_parameters = attributes[:sensitive_parameters].to_a.map(&:to_sym)
    end

    def [](name) = parameters[name.to_sym]

    def []=(name, value)
      parameters[name.to_sym] = value
    end

    def each(&) = parameters.each(&)
    def include?(name) = parameters.key?(name.to_sym)
    alias has_key? include?
    def delete(name) = parameters.delete(name.to_sym)
    def keys = parameters.keys
    def to_hash = { name: title }.merge(parameters)
    def name = "#{type}/#{title}"
    def ref = "#{type}[#{title}]"
    alias to_s ref
    alias to_ref ref
    def inspect = "#{ref}#{to_hash.inspect}"
    def ==(other) = other.respond_to?(:ref) && ref == other.ref
    def to_bunraku = ['reference', type, title.to_s, true]
  end
end
