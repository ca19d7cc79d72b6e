# frozen_string_literal: true

module Puppet
  # The sources that a `file` may have, for plugins: `Content.indirection.find('puppet:///modules/…')`.
  module FileServing
    # Finds through a question to Bunraku.
    Finder = Struct.new(:question, :result) do
      def find(source, _options = {})
        fields = Bunraku::Link.ask(question, source.to_s)
        result.new(*fields) if fields
      end
    end

    Content = Struct.new(:content) do
      def self.indirection
        Finder.new('source.content', self)
      end
    end

    Metadata = Struct.new(:ftype, :checksum, :mode, :owner, :group) do
      def self.indirection
        Finder.new('source.metadata', self)
      end
    end
  end
end
