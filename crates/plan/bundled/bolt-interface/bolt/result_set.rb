# frozen_string_literal: true

module Bolt
  # The results of one action.
  class ResultSet
    include Enumerable
    include Bridge::Proxy
    include Bridge::AsJson
    Bridge.wraps('ResultSet') { |handle| of(handle) }

    attr_accessor :elapsed_time

    def initialize(results)
      @results = results
    end

    def results
      @results ||= member(:results)
    end

    # Ruby may have changed the array that it was given.
    def handle
      @results ? Bridge.create('ResultSet', @results).instance_variable_get(:@handle) : @handle
    end

    def each(&block)
      return to_enum unless block

      results.each(&block)
      self
    end

    def [](first, last = nil)
      last ? results[first..last] : results[first]
    end

    def length
      results.length
    end
    alias size length

    def empty?
      results.empty?
    end
    alias empty empty?

    def ok?
      all?(&:ok?)
    end
    alias ok ok?

    def filter_set(&block)
      ResultSet.new(select(&block))
    end

    def ok_set
      filter_set(&:ok?)
    end

    def error_set
      ResultSet.new(reject(&:ok?))
    end

    def targets
      map(&:target)
    end

    def names
      targets.map(&:name)
    end

    def result_hash
      names.zip(results).to_h
    end

    # By the name of its target.
    def find(name)
      result_hash[name]
    end

    def to_data
      map(&:to_data)
    end
    alias to_a to_data

    def ==(other)
      other.is_a?(ResultSet) && results == other.results
    end
    alias eql? ==

    def hash
      results.hash
    end
  end
end
