# frozen_string_literal: true

module Puppet
  module Util
    # Users and groups, by name or by number. One that does not exist is nil.
    module POSIX
      # The names of the groups that list the user as a member.
      def self.groups_of(user)
        groups = []
        ::Etc.group { |group| groups << group.name if group.mem.include?(user) }
        groups.uniq.sort
      end

      def uid(user)
        get_posix_field(:passwd, :uid, user)
      end

      def gid(group)
        get_posix_field(:group, :gid, group)
      end

      def get_posix_field(space, field, id)
        by_number, by_name = %i[gr group].include?(space.to_sym) ? %i[getgrgid getgrnam] : %i[getpwuid getpwnam]
        entry = id.to_s.match?(/\A\d+\z/) ? ::Etc.public_send(by_number, id.to_i) : ::Etc.public_send(by_name, id.to_s)
        entry.public_send(field)
      rescue ArgumentError, RangeError
        nil
      end
      alias search_posix_field get_posix_field
    end
  end
end
