# frozen_string_literal: true

module Puppet
  module Parser
    # `scope.compiler`.
    class Compiler
      # The catalog so far.
      class Catalog
        def resources
          Bunraku::Link.ask('catalog.resources').map { |description| Resource.new(*description) }
        end
        alias vertices resources
        def classes
          Bunraku::Link.ask('catalog.classes')
        end

        def tags
          Bunraku::Link.ask('catalog.tags')
        end

        def tagged?(*wanted)
          tags.intersect?(wanted.flatten.map { |tag| tag.to_s.downcase })
        end

        def name
          Compiler.new.node.name
        end

        def environment
          environment_instance.to_s
        end

        def environment_instance
          Node::Environment.current
        end

        def resource(type, title = nil)
          is_reference = type.is_a?(Pops::Types::PCatalogEntryType)
          type, title = is_reference ? type.to_bunraku[1, 2] : Puppet::Resource.type_and_title(type, title)
          description = Bunraku::Link.ask('catalog.find', type, title.to_s)
          Resource.new(*description) if description
        end
      end

      def catalog
        Catalog.new
      end

      def node
        Node.new(Bunraku::Link.ask('catalog.node'))
      end

      def environment
        Node::Environment.current
      end

      def topscope
        Scope.top
      end

      def resources
        catalog.resources
      end

      def findresource(...)
        catalog.resource(...)
      end

      # Stands where Puppet has its loaders, for those who parse a type with one.
      def loaders
        Struct.new(:private_environment_loader, :public_environment_loader).new
      end
    end
  end
end
