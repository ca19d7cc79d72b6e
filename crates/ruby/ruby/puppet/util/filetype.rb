# frozen_string_literal: true

module Puppet
  module Util
    # Where a provider's text is kept. Only ordinary files are supported.
    class FileType
      class FileReadError < Error; end

      def self.filetype(name)
        (self if name.to_sym == :flat)
      end

      attr_reader :path

      def initialize(path, default_mode = nil)
        @path = path
        @default_mode = default_mode || 0o600
      end

      def write(text)
        Bunraku::Link.ask('file.write', path, text, @default_mode)
      end

      def backup
        Bunraku::Link.ask('file.backup', path)
      end

      def remove
        FileUtils.rm_f(path)
      end

      def read
        lines = Bunraku::Link.ask('file.read', path).to_s.lines
        lines.reject { |line| line.start_with?('# HEADER') }.join
      end
    end
  end
end
