# frozen_string_literal: true

module Bolt
  # A task of a module. The executor runs it by its name.
  class Task
    attr_reader :name, :metadata, :files

    def self.from_task_signature(signature)
      new(*signature.task_hash.values_at('name', 'metadata', 'files'))
    end

    def initialize(name, metadata = {}, files = [])
      @name = name
      @metadata = metadata
      @files = files
    end

    %w[description parameters supports_noop implementations].each do |key|
      define_method(key) { metadata[key] }
    end

    def module_name
      name[/\A[^:]*/]
    end

    def parameter_defaults
      (parameters || {}).select { |_, about| about.key?('default') }.transform_values { |about| about['default'] }
    end

    def to_h
      { name: name, files: files, metadata: metadata }
    end
  end
end
