# frozen_string_literal: true

module Puppet
  # The sources that a `file` may have, for plugins: `Content.indirection.find('puppet:///modules/…')`.
  module FileServing
    # Finds through a question to Bunraku.
    Finder = Struct.new(:question, :result) do
      def find(source, _options = {}) = Bunraku::Link.ask(question, source.to_s)&.then { |fields| result.new(*fields) }
    end

    Content = Struct.new(:content) { def self.indirection = Finder.new('source.content', self) }
    Metadata = Struct.new(:ftype, :checksum, :mode, :owner, :group) { def self.indirection = Finder.new('source.metadata', self) }
  end
end
