# frozen_string_literal: true

require 'puppet/file_serving'
