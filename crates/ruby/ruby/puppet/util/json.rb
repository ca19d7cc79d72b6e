# frozen_string_literal: true

require 'json'

module Puppet
  module Util
    # JSON, with an error of its own.
    module Json
      class ParseError < StandardError; end

      def self.load(text, options = {})
        text = text.read if text.respond_to?(:read)
        JSON.parse(text, symbolize_names: options[:symbolize_keys] || options[:symbolize_names])
      rescue JSON::ParserError => e
        raise ParseError, e.message
      end

      def self.load_file(path, options = {})
        load(File.read(path), options)
      end

      def self.load_file_if_valid(path, options = {})
        load_file(path, options)
      rescue ParseError, SystemCallError
        nil
      end

      def self.dump(value, options = {})
        options[:pretty] ? JSON.pretty_generate(value) : value.to_json
      end
    end
  end
end
