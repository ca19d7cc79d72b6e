# frozen_string_literal: true

require 'puppet/type'

module Puppet
  # The parent of properties that are one part of a file's SELinux label.
  class SELFileContext < Property
    include Util::SELinux

    def retrieve
      return :absent unless File.exist?(resource[:path]) || File.symlink?(resource[:path])

      parse_selinux_context(name, get_selinux_current_context(resource[:path]))
    end

    def retrieve_default_context(part)
      parse_selinux_context(part, get_selinux_default_context(resource[:path], resource[:ensure]))
    end

    def insync?(current)
      !selinux_support? || !selinux_label_support?(resource[:path]) || super
    end

    def sync
      raise Error, "cannot set the #{name} of #{resource[:path]}" unless set_selinux_context(resource[:path], should,
                                                                                             name)

      :file_changed
    end
  end
end
