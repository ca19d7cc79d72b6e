# frozen_string_literal: true

require 'yaml'

module Puppet
  module Util
    # YAML that builds only the classes that are asked for.
    module Yaml
      class YamlLoadError < Puppet::Error; end

      def self.safe_load(text, classes = [], filename = nil)
        YAML.safe_load(text, permitted_classes: classes, aliases: true, filename: filename) || false
      rescue Psych::Exception => e
        raise YamlLoadError.new(e.message, e)
      end

      def self.safe_load_file(path, classes = [])
        safe_load(File.read(path, encoding: 'bom|utf-8'), classes, path.to_s)
      end
    end
  end
end
