# frozen_string_literal: true

module Puppet
  module Util
    # Reads INI files. Writing them is not supported.
    module IniConfig
      # The sections of one or more files, each a hash.
      class FileCollection
        def initialize
          @sections = {}
        end

        def [](name) = @sections[name]
        alias get_section []
        def include?(name) = @sections.key?(name)

        def read(path)
          section = key = nil
          FileType.new(path).read.each_line(chomp: true) do |line|
            case line
            when /\A\s*([#;]|\z)/ then next
            when /\A\[([^\]]+)\]/ then section = @sections[Regexp.last_match(1)] ||= {}
            when /\A\s/ then section[key] += "\n#{line}" if key
            when /\A([^=]+?)\s*=\s*(.*)/
              next unless section

              key, value = Regexp.last_match.captures
              section[key] = value
            end
          end
        end
      end

      File = FileCollection
    end
  end
end
