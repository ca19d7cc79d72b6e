# frozen_string_literal: true

module Puppet
  # A module on the modulepath.
  class Module
    attr_reader :name, :path

    def self.find(name, _environment = nil)
      Node::Environment.current.module(name)
    end

    def initialize(name, path)
      @name = name
      @path = path
    end

    include Util::Logging

    def plugin(name)
      File.join(plugin_directory, name).then { |file| file if File.exist?(file) }
    end

    def templates
      File.join(path, 'templates')
    end

    def metadata_file
      File.join(path, 'metadata.json')
    end

    def has_metadata?
      !metadata.empty?
    end

    def forge_name
      metadata['name']&.tr('-', '/')
    end

    def plugin_directory
      File.join(path, 'lib')
    end

    def environment
      Node::Environment.current
    end

    def to_s
      "Module #{name}(#{path})"
    end

    def metadata
      @metadata ||= File.file?(metadata_file) ? JSON.parse(File.read(metadata_file, encoding: 'bom|utf-8')) : {}
    end

    %w[version author source summary description license dependencies].each do |key|
      define_method(key) { metadata[key] }
    end

    { file: 'files', template: 'templates', manifest: 'manifests', plugin: 'lib' }.each do |noun, folder|
      define_method(:"#{noun}s") { File.join(path, folder) }
      define_method(:"#{noun}s?") { File.directory?(File.join(path, folder)) }
      define_method(noun) do |name|
        file = File.join(path, folder, name.to_s)
        file if File.exist?(file)
      end
    end
  end
end
