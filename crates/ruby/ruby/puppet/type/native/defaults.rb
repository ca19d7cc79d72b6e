# frozen_string_literal: true

module Puppet
  class Type
    module Native
      # The defaults that plugins see where a description has none, or another: most depend on the machine or on other
      # attributes. Each is a value, code for `defaultto`, or nil for none.
      module Defaults
        PRESENT = { ensure: proc { :present if resource.managed? } }.freeze
        MEMBERSHIPS = %i[attribute auth key profile role].to_h { |list| [:"#{list}_membership", :minimum] }.freeze
        LABELS = %i[seluser selrole seltype selrange].to_h { |part| [part, proc { Defaults.label(resource, part) }] }

        BY_TYPE = {
          augeas: { context: '', load_path: '', onlyif: '', returns: 0, type_check: :false },
          cron: { **PRESENT, target: proc { resource.should(:user) || Etc.getpwuid(Process.uid).name } },
          exec: { returns: '0', timeout: 300.0 },
          file: {
            backup: nil, force: nil, recurse: nil,
            checksum: proc { Puppet[:digest_algorithm] if resource[:source] },
            ensure: proc { resource.should(:target) ? :link : (:file if resource.should(:content)) },
            **LABELS
          },
          filebucket: { path: proc { Puppet[:clientbucketdir] } },
          group: { ensure: :present, attribute_membership: :minimum },
          host: PRESENT,
          mount: { dump: proc { 0 if resource.managed? }, pass: proc { 0 if resource.managed? } },
          notify: { message: proc { resource[:name] } },
          resources: { unless_system_user: proc { Defaults.last_system_uid if resource[:name] == 'user' } },
          service: {
            pattern: proc { resource[:binary] || resource[:name] },
            path: proc { provider.class.defpath if provider.class.respond_to?(:defpath) }
          },
          ssh_authorized_key: { **PRESENT, options: :absent, target: proc { Defaults.key_file(resource[:user]) } },
          sshkey: PRESENT,
          tidy: { backup: nil, recurse: nil },
          user: { **PRESENT, **MEMBERSHIPS, purge_ssh_keys: proc { [] } },
          yumrepo: { **PRESENT, target: :absent }
        }.freeze

        class << self
          def apply(type)
            BY_TYPE.fetch(type.name, {}).each do |name, default|
              attribute = type.attrclass(name)
              next attribute.nodefault unless default

              default.is_a?(Proc) ? attribute.defaultto(&default) : attribute.defaultto(default)
            end
          end

          # Most machines are spared the search for Ruby's `selinux` library.
          def label(file, part)
            @has_selinux = ::File.exist?('/sys/fs/selinux/enforce') if @has_selinux.nil?
            return if !@has_selinux || file[:selinux_ignore_defaults].to_s == 'true'

            labels = Object.new.extend(Util::SELinux)
            labels.parse_selinux_context(part, labels.get_selinux_default_context(file[:path], file[:ensure]))
          end

          def key_file(user)
            home = Util.get_posix_field(:passwd, :dir, user) if user
            ::File.join(home, '.ssh/authorized_keys') if home
          end

          def last_system_uid
            definitions = ::File.exist?('/etc/login.defs') ? ::File.read('/etc/login.defs') : ''
            (definitions[/^\s*UID_MIN\s+(\d+)/, 1] || 500).to_i - 1
          end
        end
      end
    end
  end
end
