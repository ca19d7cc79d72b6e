# frozen_string_literal: true

module Puppet
  # What a Hiera backend gets for one location. Its cache stays in Ruby, where it is used.
  class LookupContext
    # A function that the backend called has found nothing.
    class NotFound < StandardError; end

    # What a backend made of a file. In another compile it holds only under the same `options`, which may name the node.
    # Without those, it came of asking the compile.
    FileData = Struct.new(:data, :stamp, :options, :environment)

    # By function and path, for as long as the host lives.
    FILES = Hash.new { |all, function| all[function] = {} }

    attr_reader :module_name, :options
    attr_writer :explaining

    # The backend is to stop when it has read this file, and throw the FileData as `:file_data`.
    attr_writer :last_file

    def initialize(handle, function, options, module_name)
      @handle = handle
      @function = function
      @options = options
      @module_name = module_name
      @cache = {}
      @files = FILES[function]
    end

    def not_found
      throw(:no_such_key)
    end

    def environment_name
      Node::Environment.current.name.to_s
    end

    def cache(key, value)
      @was_written = true
      @cache[key] = value
    end

    def cached_value(key)
      @cache[key]
    end

    def explain
      (Bunraku::Link.ask('lookup.explain', yield.to_s) if @explaining)
    end

    def interpolate(value)
      interpolates?(value) ? Bunraku::Link.ask('lookup.interpolate', value) : copy(value)
    end

    def to_bunraku
      @handle.to_bunraku
    end

    def cache_all(entries)
      @was_written = true
      @cache.merge!(entries)
      nil
    end

    def cache_has_key(key)
      @cache.key?(key)
    end

    def cached_entries(&block)
      return @cache.to_a unless block

      @cache.each_pair(&block)
      nil
    end

    # Whether the backend has put anything in its cache since this was last asked.
    def take_cache_write
      was_written = @was_written
      @was_written = false
      was_written
    end

    def cached_file_data(path, &block)
      return stop_after_reading(path, &block) if path == @last_file

      known = @files[path]
      known = @files[path] = read_data(path, &block) unless known && holds?(known, path)
      known.environment = Node::Environment.current
      known.data
    end

    private

    def stamp_of(path)
      stat = File.stat(path)
      [stat.ino, stat.mtime, stat.size]
    end

    # Each compile has a new object for its environment.
    def holds?(known, path)
      is_of_this_compile = known.environment.equal?(Node::Environment.current)
      known.stamp == stamp_of(path) && (is_of_this_compile || known.options == @options)
    end

    def read_data(path)
      stamp = stamp_of(path)
      asked = Bunraku::Link.questions_about_node
      data = File.read(path, encoding: 'bom|utf-8')
      data = yield(data) if block_given?
      FileData.new(data, stamp, (@options if asked == Bunraku::Link.questions_about_node))
    end

    # No error may reach the backend, which would go on.
    def stop_after_reading(path, &block)
      read = read_data(path, &block)
    ensure
      throw(:file_data, read)
    end

    def interpolates?(value)
      case value
      when String then value.b.include?('%{')
      when Array, Hash then value.any? { |part| interpolates?(part) }
      end
    end

    # Interpolation makes new arrays and hashes, which YAML's anchors show.
    def copy(value)
      case value
      when Array then value.map { |element| copy(element) }
      when Hash then value.transform_values { |element| copy(element) }
      else value
      end
    end
  end
end
