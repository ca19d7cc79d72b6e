# frozen_string_literal: true

module Puppet
  class Type
    # How a type declares its automatic relationships.
    module Relations
      # For each kind of relationship, the block that names the other resources of each type.
      def automatic_relations
        @automatic_relations ||= Hash.new { |all, kind| all[kind] = {} }
      end

      %i[require before subscribe notify].each do |kind|
        define_method(:"auto#{kind}") { |type, &block| automatic_relations[kind][type.to_sym] = block }
        define_method(:"eachauto#{kind}") { |&block| automatic_relations[kind].each(&block) }
      end
    end
  end
end
