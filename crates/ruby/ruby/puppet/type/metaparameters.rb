# frozen_string_literal: true

module Puppet
  class Type
    # The attributes that every resource has. The transaction acts on them; here they can be read and added to.
    module Metaparameters
      RELATIONSHIPS = %i[require subscribe before notify].freeze

      # Names other resources.
      class Relationship < Parameter
        def unsafe_munge(references)
          [references].flatten.map { |each| each.is_a?(Resource) ? each : Resource.new(each.to_s) }
        end
      end

      MUNGES = {
        noop: ->(flag) { flag.to_s == 'true' },
        loglevel: :to_sym.to_proc,
        tag: ->(tags) { Array(tags) },
        alias: ->(names) { Array(names) }
      }.freeze

      CLASSES = (RELATIONSHIPS + %i[noop schedule audit loglevel alias tag stage]).to_h do |name|
        attribute = Class.new(RELATIONSHIPS.include?(name) ? Relationship : Parameter)
        attribute.name = name
        attribute.munge { |value| MUNGES[name].call(value) } if MUNGES.key?(name)
        attribute.defaultto(:notice) if name == :loglevel
        [name, attribute]
      end.freeze
    end
  end
end
