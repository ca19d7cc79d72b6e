# frozen_string_literal: true

module Puppet
  module Util
    # Bunraku colours its log itself, so a plugin's text stays plain.
    module Colors
      def colorize(_color, text)
        text
      end
    end
  end
end
