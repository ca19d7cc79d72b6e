# frozen_string_literal: true

module Puppet
  module Parser
    # Finds what `module/path` names.
    module Files
      def self.find_file(name, _environment = nil)
        find(:file, name)
      end

      def self.find_template(name, _environment = nil)
        find(:template, name)
      end

      def self.find(kind, name)
        return (name if File.exist?(name)) if Util.absolute_path?(name)

        module_name, path = name.split('/', 2)
        Module.find(module_name)&.public_send(kind, path) if path
      end

      private_class_method :find
    end
  end
end
