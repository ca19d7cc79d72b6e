# frozen_string_literal: true

module Puppet
  module Util
    # Orders version strings as the function `versioncmp` does.
    module Package
      autoload :Version, 'puppet/util/package/version'

      SEGMENT = /[-.]|\d+|[^-.\d]+/.freeze

      def self.versioncmp(left, right, ignore_trailing_zeroes = false)
        left, right = [left, right].map { |version| without_trailing_zeroes(version) } if ignore_trailing_zeroes
        pairs = left.scan(SEGMENT).zip(right.scan(SEGMENT)).take_while(&:last)
        pair = pairs.find { |ours, theirs| ours != theirs }
        pair ? compare_segments(*pair) : left <=> right
      end

      def self.without_trailing_zeroes(version)
        version.sub(/\A[^-]*/) { |release| release.sub(/[.0]+\z/, '') }
      end

      # A dash is less than a dot, and both are less than anything else.
      def self.compare_segments(*pair)
        ranks = pair.map { |segment| %w[- .].index(segment) || 2 }
        return ranks.reduce(:<=>) if ranks.min < 2

        (pair.all?(/\A[1-9]\d*\z/) ? pair.map(&:to_i) : pair.map(&:upcase)).reduce(:<=>)
      end

      private_class_method :without_trailing_zeroes, :compare_segments

      def versioncmp(...)
        Package.versioncmp(...)
      end
    end
  end
end
