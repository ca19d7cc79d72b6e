# frozen_string_literal: true

module Puppet
  module Util
    # Digests of text and files, and the `{type}digest` form.
    module Checksums
      extend self # rubocop:disable Style/ModuleFunction -- plugins call these on what includes the module, too

      KINDS = %i[md5 sha1 sha224 sha256 sha384 sha512].freeze

      KINDS.each do |kind|
        define_method(kind) { |text| OpenSSL::Digest.hexdigest(kind.to_s, text) }
        define_method(:"#{kind}_file") { |path| OpenSSL::Digest.new(kind.to_s).file(path).hexdigest }
      end

      def known_checksum_types
        KINDS
      end

      def checksum?(text)
        text.to_s.b.match?(/\A\{\w{3,10}\}\S+/)
      end

      def sumtype(checksum)
        checksum[/\A\{(\w+)\}/, 1]
      end

      def sumdata(checksum)
        checksum[/\A\{\w+\}(.+)/, 1]
      end
    end
  end
end
