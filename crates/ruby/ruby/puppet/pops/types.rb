# frozen_string_literal: true

module Puppet
  module Pops
    # Data types. Each stands for one in Bunraku, which answers every question about it.
    module Types
      # The parent of all types.
      class PAnyType
        attr_reader :name, :to_s

        def initialize(id, name, text)
          @id = id
          @name = name
          @to_s = text
        end

        def instance?(value, _guard = nil) = Bunraku::Link.ask('type.instance', self, value)
        def assignable?(other, _guard = nil) = Bunraku::Link.ask('type.assignable', self, other)
        def create(*arguments) = Bunraku::Link.ask('type.create', self, *arguments)
        def generalize = Bunraku::Link.ask('type.generalize', self)
        def resolved_type = Bunraku::Link.ask('type.resolved', self)
        def simple_name = name
        def inspect = to_s
        def to_bunraku = ['handle', @id]
        def ==(other) = other.is_a?(PAnyType) && to_bunraku == other.to_bunraku
        alias eql? ==
        alias === instance?
        def hash = to_bunraku.hash
        def each(&) = Iterable.on(self).each(&)

        # Parameters such as `values` and `element_type`.
        def method_missing(name, *) = respond_to_missing?(name) ? parts[name.to_s] : super

        # Ruby probes for conversions such as `to_ary`, which must not become questions to Bunraku.
        def respond_to_missing?(name, _private = false)
          !name.start_with?('to_', 'encode_', 'marshal_', '_') && parts.key?(name.to_s)
        end

        private

        def parts = @parts ||= Bunraku::Link.ask('type.parts', self)
      end

      %w[
        Array Boolean Callable CatalogEntry Collection Data Default Deferred Enum Error Float Hash Init Integer Iterable
        Iterator NotUndef Numeric Object Optional Pattern Regexp RichData Runtime Scalar ScalarData SemVer SemVerRange
        String Struct Timespan Timestamp Tuple Type TypeAlias TypeReference TypeSet URI Undef Unit Variant
      ].each { |name| const_set(:"P#{name}Type", Class.new(PAnyType)) }

      # `File` or `File['/x']`.
      class PResourceType < PCatalogEntryType
        attr_reader :type_name, :title

        def initialize(type_name, title = nil)
          escaped = title&.gsub(/['\\]/) { |letter| "\\#{letter}" }
          super(nil, 'Resource', title ? "#{type_name}['#{escaped}']" : type_name)
          @type_name = type_name
          @title = title
        end

        def to_bunraku = ['reference', type_name, title, false]
        def to_legacy_argument = Puppet::Resource.new(type_name, title.to_s)
      end

      # `Class['a']`.
      class PClassType < PCatalogEntryType
        attr_reader :class_name

        def initialize(class_name)
          super(nil, 'Class', "Class[#{class_name}]")
          @class_name = class_name
        end

        def to_bunraku = ['reference', 'Class', class_name, false]
        def to_legacy_argument = Puppet::Resource.new('Class', class_name)
      end

      class PSensitiveType < PAnyType
        # A secret. It prints as nothing but its kind.
        class Sensitive
          attr_reader :unwrap

          def initialize(value)
            @unwrap = value
          end

          def to_s = 'Sensitive [value redacted]'
          def inspect = "#<#{self}>"
          def ==(other) = other.is_a?(Sensitive) && unwrap == other.unwrap
          alias eql? ==
          def hash = unwrap.hash
          def to_bunraku = ['sensitive', unwrap]
          def encode_with(coder) = coder['value'] = unwrap
        end
      end

      class PBinaryType < PAnyType
        # Bytes, which print as Base64.
        class Binary
          attr_reader :binary_buffer

          class << self
            def from_binary_string(bytes) = new(bytes)
            alias from_string from_binary_string
            def from_base64(text) = new(text.unpack1('m'))
            def from_base64_strict(text) = new(text.unpack1('m0'))
          end

          def initialize(bytes)
            @binary_buffer = bytes.b.freeze
          end

          def to_s = [binary_buffer].pack('m0')
          def relaxed_to_s = [binary_buffer].pack('m')
          def length = binary_buffer.bytesize
          def ==(other) = other.is_a?(Binary) && binary_buffer == other.binary_buffer
          alias eql? ==
          def hash = binary_buffer.hash
          def to_bunraku = ['binary', binary_buffer]
        end
      end

      require 'puppet/pops/type_tools'
    end
  end
end
