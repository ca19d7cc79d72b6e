# frozen_string_literal: true

# The packages of Python 2, for modules to build on.
Puppet::Type.type(:package).provide(:pip2, parent: :pip) do
  has_feature :versionable, :install_options, :targetable

  def self.cmd
    ['pip2']
  end
end
