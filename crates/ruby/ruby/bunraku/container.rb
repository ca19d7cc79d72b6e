# frozen_string_literal: true

module Bunraku
  # A class of the run, or a resource of a defined type. Plugins pass most of them by, so each is read at first need.
  class Container < Puppet::Resource
    def initialize(catalog, index, type, title) # rubocop:disable Lint/MissingSuper -- see `read`
      @catalog = catalog
      @unread = index
      @type = type
      @title = title
    end

    def type
      :component
    end

    def name
      title
    end

    %i[parameters tags sensitive_parameters file line].each do |detail|
      define_method(detail) do
        read if @unread
        super()
      end
    end

    private

    def read
      declared = catalog.declared_at(@unread)
      @unread = nil
      @parameters = declared.parameters
      @tags = declared.tags
      @sensitive_parameters = declared.sensitive_parameters
      @file = declared.file
      @line = declared.line
    end
  end
end
