# frozen_string_literal: true

module Bolt
  # The release whose behaviour Bunraku follows.
  VERSION = '4.0.0'
end
