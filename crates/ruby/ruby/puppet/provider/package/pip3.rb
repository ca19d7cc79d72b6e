# frozen_string_literal: true

# The packages of Python 3, for modules to build on.
Puppet::Type.type(:package).provide(:pip3, parent: :pip) do
  has_feature :versionable, :install_options, :targetable

  def self.cmd
    ['pip3']
  end
end
