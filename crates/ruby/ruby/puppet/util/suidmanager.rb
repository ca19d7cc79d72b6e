# frozen_string_literal: true

module Puppet
  module Util
    # Works with another user's rights for a while.
    module SUIDManager
      class << self
        %i[uid euid gid egid groups].each { |fact| define_method(fact) { Process.public_send(fact) } }

        def root?
          Process.uid.zero?
        end

        def asuser(user = nil, group = nil)
          return yield unless root? && (user || group)

          kept = [Process.euid, Process.egid, Process.groups]
          become(user && entry(user, :getpwuid, :getpwnam), group && entry(group, :getgrgid, :getgrnam))
          yield
        ensure
          Process.euid, Process.egid, Process.groups = kept if kept
        end

        private

        def entry(name, by_number, by_name)
          name.to_s.match?(/\A\d+\z/) ? Etc.send(by_number, name.to_i) : Etc.send(by_name, name)
        end

        def become(account, group)
          Process.egid = (group || account).gid
          if account
            Process.initgroups(account.name, Process.egid)
            Process.euid = account.uid
          else
            Process.groups = [Process.egid]
          end
        end
      end
    end
  end
end
