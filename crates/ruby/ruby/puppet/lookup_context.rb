# frozen_string_literal: true

module Puppet
  # What a Hiera backend gets for one location. Its cache stays in Ruby, where it is used.
  class LookupContext
    # A function that the backend called has found nothing.
    class NotFound < StandardError; end

    # What backends made of files, for as long as the host lives and the file stays the same.
    FILES = Hash.new { |all, function| all[function] = {} }

    attr_reader :module_name, :options
    attr_writer :explaining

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

    def cached_file_data(path)
      stat = File.stat(path)
      stamp = [stat.ino, stat.mtime, stat.size]
      known_stamp, data = @files[path]
      return data if known_stamp == stamp

      data = File.read(path, encoding: 'bom|utf-8')
      data = yield(data) if block_given?
      @files[path] = [stamp, data]
      data
    end

    private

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
