# frozen_string_literal: true

module Puppet
  module Util
    # INI files whose comments and order survive a change.
    module IniConfig
      class IniParseError < Error; end

      # A heading with its lines. Each entry is a pair of name and value, or the text of any other line.
      class Section
        attr_reader :name, :file, :entries
        attr_writer :destroy

        def initialize(name, file)
          @name = name
          @file = file
          @entries = []
        end

        def dirty?
          @is_dirty == true || destroy?
        end

        def mark_dirty
          @is_dirty = true
        end

        def mark_clean
          @is_dirty = false
        end

        def destroy?
          @destroy == true
        end

        def add_line(line)
          entries << line
        end

        def [](key)
          entry(key)&.last
        end

        def []=(key, value)
          mark_dirty
          entry(key) ? entry(key)[1] = value : entries << [key.to_s, value]
        end

        def format
          return '' if destroy?

          lines = entries.filter_map { |one| one.is_a?(Array) ? one.last && "#{one.join('=')}\n" : one }
          "[#{name}]\n#{lines.join}"
        end

        private

        def entry(key)
          entries.find { |one| one.is_a?(Array) && one.first == key.to_s }
        end
      end

      # One file.
      class PhysicalFile
        attr_reader :filetype, :contents
        attr_accessor :destroy_empty, :file_collection

        def initialize(path, options = {})
          @path = path
          @filetype = FileType.filetype(:flat).new(path)
          @contents = []
          @destroy_empty = options[:destroy_empty]
        end

        def read
          parse(filetype.read)
        end

        def sections
          contents.grep(Section)
        end

        def get_section(name)
          sections.find { |section| section.name == name }
        end

        def format
          contents.map { |part| part.is_a?(Section) ? part.format : part }.join
        end

        def parse(text)
          section = nil
          text.each_line.with_index(1) do |line, number|
            section = take_line(line, section)
          rescue IniParseError => e
            raise e.exception("#{@path}:#{number}: #{e.message}")
          end
        end

        def add_section(name)
          if get_section(name) || file_collection&.include?(name)
            raise IniParseError,
                  "the section [#{name}] exists twice"
          end

          Section.new(name, @path).tap { |section| contents << section }
        end

        def store
          if destroy_empty && sections.all?(&:destroy?)
            filetype.remove
          elsif sections.any?(&:dirty?)
            filetype.write(format)
          end
          sections.each(&:mark_clean)
        end

        private

        # Gives the section that the next line is in.
        def take_line(line, section)
          last = section&.entries&.grep(Array)&.last
          if line.match?(/\A(\s*$|[#;]|rem\s)/i)
            (section&.entries || contents) << line
          elsif last && line.match?(/\A[ \t]/)
            last[1] += "\n#{line.chomp}"
          else
            return take_statement(line, section)
          end
          section
        end

        def take_statement(line, section)
          heading = line[/\A\[([^\]]+)\]/, 1]
          return add_section(heading) if heading

          pair = line.chomp.match(/\A\s*([^\s=]+)\s*=\s*(.*)/)
          raise IniParseError, 'this is neither a section nor a setting in one' unless pair && section

          section[pair[1]] = pair[2]
          section.mark_clean
          section
        end
      end

      # The sections of several files.
      class FileCollection
        attr_reader :files

        def initialize
          @files = {}
        end

        def read(path)
          physical_file(path).read
        end

        def store
          files.each_value(&:store)
        end

        def each_section(&block)
          files.values.flat_map(&:sections).each(&block)
        end

        def each_file(&block)
          files.each_key(&block)
        end

        def get_section(name)
          each_section.find { |section| section.name == name }
        end
        alias [] get_section
        def include?(name)
          !get_section(name).nil?
        end

        def add_section(name, path)
          physical_file(path).add_section(name)
        end

        private

        def physical_file(path)
          files[path] ||= PhysicalFile.new(path).tap { |file| file.file_collection = self }
        end
      end

      File = FileCollection
    end
  end
end
