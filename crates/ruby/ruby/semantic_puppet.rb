# frozen_string_literal: true

# Semantic versions, and ranges of them.
module SemanticPuppet
  # `1.2.3-rc1+build`.
  class Version
    include Comparable

    class ValidationFailure < ArgumentError; end

    FORM = /\A(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(?:-([0-9A-Za-z.-]+))?(?:\+([0-9A-Za-z.-]+))?\z/.freeze

    attr_reader :major, :minor, :patch, :prerelease, :build

    def self.valid?(text)
      FORM.match?(text)
    end

    def self.parse(text)
      parts = FORM.match(text)&.captures
      raise ValidationFailure, "'#{text}' is not a semantic version" unless parts

      new(*parts.first(3).map(&:to_i), *parts.last(2))
    end

    def initialize(major, minor, patch, prerelease = nil, build = nil)
      @major = major
      @minor = minor
      @patch = patch
      @prerelease = prerelease
      @build = build
    end

    def <=>(other)
      other.is_a?(Version) ? rank <=> other.rank : nil
    end

    def stable?
      prerelease.nil?
    end

    def to_s
      "#{major}.#{minor}.#{patch}#{"-#{prerelease}" if prerelease}#{"+#{build}" if build}"
    end
    alias inspect to_s
    alias to_legacy_argument to_s
    def to_bunraku
      ['text', 'SemVer', to_s]
    end

    protected

    # A release comes after its prereleases, and in those a number comes before a word.
    def rank
      identifiers = prerelease.to_s.split('.').map { |part| part.match?(/\A\d+\z/) ? [0, part.to_i] : [1, part] }
      [major, minor, patch, stable? ? 1 : 0, identifiers]
    end
  end

  # `>=1.0.0 <2.0.0`.
  class VersionRange
    attr_reader :to_s

    def self.parse(text)
      Bunraku::Link.ask('type.create', Bunraku::Link.ask('type.builtin', 'SemVerRange'), text)
    end

    def initialize(text)
      @to_s = text
    end

    def include?(version)
      Bunraku::Link.ask('type.parameterize', Bunraku::Link.ask('type.builtin', 'SemVer'), self).instance?(version)
    end
    alias cover? include?
    alias === include?

    alias inspect to_s
    alias to_legacy_argument to_s
    def to_bunraku
      ['text', 'SemVerRange', to_s]
    end
  end
end
