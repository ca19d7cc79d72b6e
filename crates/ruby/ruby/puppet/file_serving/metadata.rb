# frozen_string_literal: true

# Plugins require this name. puppet/file_serving.rb has the class.
require 'puppet/file_serving'
