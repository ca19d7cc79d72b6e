# frozen_string_literal: true

module Puppet
  class Type
    module Native
      # What users and groups share. Their properties convert a value before a provider gets it.
      module Account
        # A provider may compare a property by itself, with a method of this name.
        COMPARISONS = { comment: :comments_insync?, groups: :groups_insync?, members: :members_insync? }.freeze

        def self.included(type)
          type.attrclass(:ensure).newvalue(:absent) { provider.delete }
          (type.validproperties & %i[uid gid password_min_age password_max_age password_warn_days]).each do |name|
            type.attrclass(name).munge { |value| (Integer(value, exception: false) if value.is_a?(String)) || value }
          end
          COMPARISONS.slice(*type.validproperties).each do |name, method|
            type.attrclass(name).define_method(:insync?) do |current|
              provider.respond_to?(method) ? provider.public_send(method, current, @should) : super(current)
            end
          end
        end

        def call_provider(method, arguments)
          compared = COMPARISONS.key(method.to_sym)
          return property(compared).insync?(property(compared).retrieve) if compared
          return property(:ensure).sync if method == 'destroy'

          method.end_with?('=') ? property(method.chop).sync : super
        end
      end
    end
  end
end
