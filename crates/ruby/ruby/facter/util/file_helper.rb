# frozen_string_literal: true

module Facter
  module Util
    # Reads files that may be missing.
    module FileHelper
      class << self
        def safe_read(path, default = '')
          File.readable?(path) ? File.read(path, encoding: 'UTF-8') : default
        end

        def safe_readlines(path, default = [], separator = "\n", chomp: false)
          File.readable?(path) ? File.readlines(path, separator, chomp: chomp, encoding: 'UTF-8') : default
        end

        def dir_children(path)
          Dir.children(path)
        end
      end
    end
  end
end
