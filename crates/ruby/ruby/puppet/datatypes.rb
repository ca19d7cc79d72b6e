# frozen_string_literal: true

module Puppet
  # Object types that modules declare in Ruby, and the instances of any object type.
  module DataTypes
    # An object whose type has no class of its own, such as a Deferred.
    class Instance
      include Bunraku::Wire::Wrapper

      attr_reader :_pcore_type, :_pcore_init_hash, :to_s

      def initialize(type, attributes, init_hash, text)
        @_pcore_type = type
        @_pcore_init_hash = init_hash
        @to_s = text
        attributes.each { |name, value| define_singleton_method(name) { value } }
      end

      def to_bunraku
        ['object', _pcore_type, _pcore_init_hash]
      end

      def ==(other)
        other.is_a?(Instance) && to_bunraku == other.to_bunraku
      end
      alias inspect to_s
    end

    # Its methods are the words that may stand in a `create_type` block.
    class Declaration
      attr_reader :name, :interface_text, :ruby_class, :methods_block

      def initialize(name)
        @name = name
      end

      def interface(text)
        @interface_text = text
      end

      def implementation_class(ruby_class)
        @ruby_class = ruby_class
      end

      def implementation(&block)
        @methods_block = block
      end

      def load_file(feature)
        require(feature)
      end
    end

    @declared = {}

    class << self
      def create_type(name, &block)
        declaration = Declaration.new(name.to_s)
        declaration.instance_eval(&block)
        @declared[name.to_s.downcase] = declaration
      end

      # Loads the declaration at first need. Gives nil if no module has a file for it.
      def find(name, file = nil)
        name = name.downcase
        return @declared[name] if @declared.key?(name)

        file ||= Bunraku::Loader.plugin_file("puppet/datatypes/#{name.gsub('::', '/')}")
        return unless file

        Bunraku::Loader.loading_plugin { load(file) }
        @declared.fetch(name) { raise ArgumentError, "#{file} does not define the data type '#{name}'" }
      end

      def instantiate(type, name, attributes, init_hash, text)
        declaration = find(name) unless %w[Deferred Error].include?(name)
        return from_class(declaration.ruby_class, attributes, init_hash) if declaration&.ruby_class

        instance = Instance.new(type, attributes, init_hash, text)
        attributes.each { |attribute, value| instance.instance_variable_set("@#{attribute}", value) }
        instance.singleton_class.class_eval(&declaration.methods_block) if declaration&.methods_block
        instance
      end

      # Nothing unless the object's class implements a data type.
      def describe(object)
        declaration = @declared.each_value.find { |each| each.ruby_class && object.instance_of?(each.ruby_class) }
        return unless declaration

        type = Pops::Types::TypeParser.singleton.parse(declaration.name)
        attributes = Bunraku::Link.ask('type.attributes', type).to_h { |name| [name, object.public_send(name)] }
        ['object', type, attributes]
      end

      private

      def from_class(ruby_class, attributes, init_hash)
        return ruby_class.from_asserted_hash(init_hash) if ruby_class.respond_to?(:from_asserted_hash)

        ruby_class.new(*attributes.values)
      end
    end
  end
end
