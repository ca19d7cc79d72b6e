# frozen_string_literal: true

require 'facter/core/aggregate'
require 'facter/util/resolution'

module Facter
  module Util
    # A custom fact: the first value among its suitable resolutions, the heaviest first.
    class Fact
      KINDS = { simple: Resolution, aggregate: Core::Aggregate }.freeze

      attr_reader :name, :weight

      def initialize(name)
        @name = name.to_s.downcase.to_sym
        @resolutions = []
      end

      def add(options = {}, &block)
        define_resolution(options[:name], options, &block)
      end

      def define_resolution(name, options = {}, &block)
        type = options.fetch(:type, :simple).to_sym
        kind = KINDS.fetch(type) { raise ArgumentError, "a fact has no type #{type}" }
        found = resolution(name) || add_resolution(kind.new(name))
        found.configure(options)
        found.instance_eval(&block) if block
        @resolved = false
        found
      rescue StandardError => e
        complain('cannot be defined', e)
      end

      def resolution(name)
        name && @resolutions.find { |each| each.name == name }
      end

      def value
        return @value if @resolved
        raise "the fact #{name} depends on itself" if @resolving

        resolve
      end

      def resolving?
        @resolving == true
      end

      def flush
        @resolutions.each(&:flush)
        @resolved = false
      end

      private

      def add_resolution(resolution)
        @resolutions << resolution
        resolution
      end

      # The heaviest first, and among equals the oldest.
      def ranked
        @resolutions.each_with_index.sort_by { |resolution, index| [-resolution.weight, index] }.map(&:first)
      end

      def resolve
        @resolving = true
        @value = nil
        winner = ranked.find do |resolution|
          @value = attempt(resolution)
          !@value.nil?
        end
        @weight = winner&.weight
        @value
      ensure
        @resolving = false
        @resolved = true
      end

      def attempt(resolution)
        plain(resolution.value) if resolution.suitable?
      rescue StandardError, ScriptError => e
        complain('failed', e)
      end

      def complain(verb, error)
        report = Bunraku::Failure.report(error)
        place = " (#{report['file']}:#{report['line']})" if report['file']
        Puppet.err("the fact #{name} #{verb}: #{report['message'] || error.message}#{place}")
      end

      def plain(value)
        case value
        when nil, true, false, Integer, Float then value
        when String, Symbol then text(value.to_s)
        when Array then value.map { |element| plain(element) }
        when Hash then value.to_h { |key, inner| [text(key.to_s), plain(inner)] }
        when Time, Date then value.iso8601
        else raise TypeError, "a fact cannot hold a #{value.class}"
        end
      end

      def text(string)
        copy = String.new(string)
        utf8 = copy.encoding == Encoding::BINARY ? copy.force_encoding('UTF-8') : copy.encode('UTF-8')
        raise EncodingError, 'its text is not UTF-8' unless utf8.valid_encoding?

        utf8
      end
    end
  end
end
