# frozen_string_literal: true

module Bunraku
  # Catalogs and files for the specs of types and providers.
  module Spec
    # `Puppet::Resource::Catalog.new`, which the spec of a type or provider fills by hand.
    class HandMadeCatalog
      include Puppet::Resource::Catalog

      attr_accessor :name, :host_config
      attr_reader :resources
      alias vertices resources
      alias host_config? host_config

      def initialize(name = nil, *)
        @name = name
        @resources = []
        yield self if block_given?
      end

      def add_resource(*added)
        added.each do |one|
          if resources.any? { |known| known.ref == one.ref }
            raise DuplicateResourceError, "Duplicate declaration: #{one.ref} is already declared; cannot redeclare"
          end

          resources << one
          one.catalog = self
        end
      end

      def remove_resource(*removed)
        resources.reject! { |known| removed.include?(known) }
      end

      # By its title, or else by its name or an alias.
      def resource(type, title = nil)
        type, title = Puppet::Resource.type_and_title(type, title)
        of_type = resources.select { |known| known.ref.start_with?("#{type}[") }
        of_type.find { |known| known.title.to_s == title.to_s } ||
          of_type.find { |known| [known.name, known[:alias]].flatten.map(&:to_s).include?(title.to_s) }
      end

      def resource_keys
        resources.map { |known| Puppet::Resource.type_and_title(known.ref) }
      end

      def clear(*)
        resources.clear
      end

      def environment
        Puppet::Node::Environment.current.to_s
      end

      def method_missing(name, *)
        Lacks.refuse("the method '#{name}' of a catalog that a spec has made")
      end

      def respond_to_missing?(*)
        false
      end
    end

    # In a run, a provider's files go through Bunraku, for its noop and its backups. A spec has neither.
    module OwnFiles
      def ask(question, *arguments)
        path, text, mode = arguments
        case question
        when 'file.read' then File.read(path, encoding: 'UTF-8') if File.exist?(path)
        when 'file.write' then File.write(path, text, perm: mode)
        when 'file.backup' then nil
        else super
        end
      end
    end
    Link.singleton_class.prepend(OwnFiles)

    Puppet::Resource::Catalog.define_singleton_method(:new) do |*arguments, &block|
      HandMadeCatalog.new(*arguments, &block)
    end
  end
end
