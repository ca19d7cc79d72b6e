# frozen_string_literal: true

module Bunraku
  # Every Ruby under `bunraku test --exec` loads this. One that goes on to load RSpec is pointed at Bunraku, and any
  # other, such as that of `rake`, is left as it is.
  module Preload
    private

    def require(name)
      return super unless name == 'rspec/core'

      Preload.remove_method(:require)
      super.tap { require_relative 'bunraku/spec' }
    end

    Object.include(self)
  end
end
