# frozen_string_literal: true

module Puppet
  module Util
    # The labels of files. As in Puppet, this needs Ruby's `selinux` library, and does nothing where SELinux is off.
    module SELinux
      PARTS = %i[seluser selrole seltype selrange].freeze

      def self.selinux_support?
        Puppet.features.selinux? && ::Selinux.is_selinux_enabled == 1
      end

      def selinux_support?
        SELinux.selinux_support?
      end

      def get_selinux_current_context(path)
        (context_in(::Selinux.lgetfilecon(path)) if selinux_support?)
      end

      def get_selinux_default_context(path, wanted = nil)
        return unless selinux_support?

        kinds = { file: 0o100000, present: 0o100000, directory: 0o40000, link: 0o120000 }
        mode = File.exist?(path) || File.symlink?(path) ? File.lstat(path).mode : kinds.fetch(wanted, 0)
        context_in(::Selinux.matchpathcon(path, mode))
      end

      def get_selinux_default_context_with_handle(path, _handle, wanted = nil)
        get_selinux_default_context(path, wanted)
      end

      def parse_selinux_context(part, context)
        context.split(':', 4)[PARTS.index(part)] unless context.nil? || context == 'unlabeled'
      end

      # With a `part`, only that one is set. Says whether it worked.
      def set_selinux_context(path, value, part = false)
        return unless selinux_support?

        context = value
        if part
          parts = get_selinux_current_context(path)&.split(':', 4)
          return unless parts

          parts[PARTS.index(part)] = value
          context = parts.join(':')
        end
        ::Selinux.lsetfilecon(path, context).zero?
      end

      def set_selinux_default_context(path, wanted = nil)
        context = get_selinux_default_context(path, wanted)
        context if context && context != get_selinux_current_context(path) && set_selinux_context(path, context)
      end

      def selinux_label_support?(path)
        !get_selinux_current_context(File.exist?(path) ? path : File.dirname(path)).nil?
      end

      private

      # The library answers with -1, or with a status and the label.
      def context_in(answer)
        (answer[1] if answer.is_a?(Array))
      end
    end
  end
end
