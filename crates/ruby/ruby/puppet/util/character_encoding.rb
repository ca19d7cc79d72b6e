# frozen_string_literal: true

module Puppet
  module Util
    # Text from the machine, as UTF-8 where it can be.
    module CharacterEncoding
      def self.convert_to_utf_8(text) # rubocop:disable Naming/VariableNumber -- Puppet's name
        text.encoding == Encoding::BINARY ? override_encoding_to_utf_8(text) : text.encode(Encoding::UTF_8)
      rescue EncodingError
        text.dup
      end

      def self.override_encoding_to_utf_8(text) # rubocop:disable Naming/VariableNumber -- Puppet's name
        relabelled = text.dup.force_encoding(Encoding::UTF_8)
        relabelled.valid_encoding? ? relabelled : text.dup
      end
    end
  end
end
