# frozen_string_literal: true

module Bunraku
  # What follows from the attributes of a type. It is kept, since plugins read them in loops over the catalog.
  class Layout
    KNOWN = {}.compare_by_identity

    # `names` has the real name for each that a resource takes, since `name` stands for the namevar.
    attr_reader :classes, :keys, :all, :names

    def initialize(type)
      @type = type
      parameters = type.parameter_classes
      @classes = Puppet::Type::Metaparameters::CLASSES.merge(parameters, type.property_classes)
      @keys = parameters.select { |name, parameter| parameter.isnamevar? || name == :name }.keys
      @all = keys | (parameters.keys & [:provider]) | type.property_classes.keys | parameters.keys
      @names = classes.to_h { |name, _| [name, name] }.merge(name: keys.size == 1 ? keys.first : :name)
    end

    # The names of the attributes that have a default, in the order in which they get it.
    def defaulted
      @defaulted ||= (all | [:loglevel]).select { |name| classes[name].method_defined?(:default) }
    end

    # For the names of a resource's given attributes: the order in which they are set, and those that get a default.
    def order_for(given)
      (@orders ||= {})[given] ||= [(all & given) | given, defaulted - given]
    end

    # The namevar, if the whole title is that.
    def sole_title_key
      return @sole_title_key if defined?(@sole_title_key)

      has_own_patterns = @type.method(:title_patterns).owner != Puppet::Type::Attributes
      @sole_title_key = (keys.first if keys.size == 1 && !has_own_patterns)
    end

    # The steps of a resource's turn that Bunraku need not ask for.
    def traits
      @traits ||= [(:always_suitable if always_suitable?), (:stateless if stateless?)].compact
    end

    private

    def always_suitable?
      !classes.key?(:provider) && inherits?(:suitable?)
    end

    def stateless?
      @type.property_classes.empty? && %i[retrieve retrieve_resource properties].all? { |name| inherits?(name) }
    end

    def inherits?(method)
      Puppet::Type <= @type.instance_method(method).owner
    end
  end
end
