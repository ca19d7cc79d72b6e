# frozen_string_literal: true

module Bunraku
  module Spec
    # A resource of a finished catalog.
    class Resource < Puppet::Resource
      attr_reader :index, :namevar

      # `catalogs.rs` makes the fields.
      def initialize(catalog, fields) # rubocop:disable Lint/MissingSuper -- that would check and copy them
        @catalog = catalog
        @index = fields['index']
        @type = fields['type']
        @title = fields['title']
        @parameters = fields['parameters']
        @sensitive_parameters = fields['sensitive'].map(&:to_sym)
        @tags = fields['tags']
        @file = fields['file']
        @line = fields['line']
        @exported = fields['exported']
        @builtin = fields['builtin']
        @namevar = fields['namevar'].to_sym
      end

      def [](name)
        name = name.to_s.downcase.to_sym
        parameters[name == :name ? namevar : name]
      end

      # Whether `text` is its title or an alias. A class has several spellings, and a path may end in slashes.
      def titled?(text)
        class? || title == text || [parameters[:alias]].flatten.include?(text) ||
          (type == 'File' && title == text.sub(%r{(?<=.)/+\z}, ''))
      end

      def to_hash
        parameters.dup
      end
      alias to_h to_hash

      def exported?
        @exported
      end
      alias exported exported?

      def virtual?
        false
      end
      alias virtual virtual?

      def builtin_type?
        @builtin
      end
      alias builtin? builtin_type?

      def class?
        type == 'Class'
      end

      def stage?
        type == 'Stage'
      end

      def uniqueness_key
        builtin_type? ? parameters.values_at(*key_attributes.sort) : [self[:name]]
      end

      def to_ral
        catalog.to_ral.resource(type, title)
      end
    end
  end
end
