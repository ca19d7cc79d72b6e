# frozen_string_literal: true

# The gems of Puppet's own Ruby, for modules to build on.
Puppet::Type.type(:package).provide(:puppet_gem, parent: :gem) do
  has_feature :versionable, :install_options, :uninstall_options
  optional_commands gemcmd: '/opt/puppetlabs/puppet/bin/gem'
end
