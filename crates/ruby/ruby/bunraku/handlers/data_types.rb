# frozen_string_literal: true

module Bunraku
  module Handlers
    # Data types that modules write in Ruby.
    module DataTypes
      def self.interface(name, file)
        Puppet::DataTypes.find(name, file).interface_text
      end

      def self.invoke(object, method, arguments)
        object.public_send(method, *arguments)
      end
    end
  end
end
