# frozen_string_literal: true

# yum's successor, for modules to build on.
Puppet::Type.type(:package).provide(:dnf, parent: :yum) do
  has_feature :install_options, :versionable, :virtual_packages, :install_only, :version_ranges
  commands cmd: 'dnf'

  def self.error_level
    '1'
  end

  def self.update_command
    'upgrade'
  end
end
