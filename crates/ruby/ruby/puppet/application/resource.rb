# frozen_string_literal: true

# Plugins require this name before they use `Puppet::Resource.indirection`.
require 'puppet/application'
