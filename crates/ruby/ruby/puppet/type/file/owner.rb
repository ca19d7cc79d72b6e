# frozen_string_literal: true

# Plugins require this name, to take Puppet::Type::File::Owner as a parent.
require 'puppet/type/file'
