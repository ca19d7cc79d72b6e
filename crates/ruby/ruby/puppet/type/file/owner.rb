# frozen_string_literal: true

require 'puppet/type/file'
