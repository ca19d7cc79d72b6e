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

        def instance?(value, _guard = nil)
          Bunraku::Link.ask('type.instance', self, value)
        end

        def assignable?(other, _guard = nil)
          Bunraku::Link.ask('type.assignable', self, other)
        end

        def create(*arguments)
          Bunraku::Link.ask('type.create', self, *arguments)
        end

        def generalize
          Bunraku::Link.ask('type.generalize', self)
        end

        def resolved_type
          Bunraku::Link.ask('type.resolved', self)
        end

        def simple_name
          name
        end

        def inspect
          to_s
        end

        def to_bunraku
          ['handle', @id]
        end

        def ==(other)
          other.is_a?(PAnyType) && to_bunraku == other.to_bunraku
        end
        alias eql? ==
        alias === instance?
        def hash
          to_bunraku.hash
        end

        def each(&block)
          Iterable.on(self).each(&block)
        end

        # Parameters such as `values` and `element_type`.
        def method_missing(name, *)
          respond_to_missing?(name) ? parts[name.to_s] : super
        end

        # Ruby probes for conversions such as `to_ary`, which must not become questions to Bunraku.
        def respond_to_missing?(name, _private = false)
          !name.start_with?('to_', 'encode_', 'marshal_', '_') && parts.key?(name.to_s)
        end

        private

        def parts
          @parts ||= Bunraku::Link.ask('type.parts', self)
        end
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

        def to_bunraku
          ['reference', type_name, title, false]
        end

        def to_legacy_argument
          Puppet::Resource.new(type_name, title.to_s)
        end
      end

      # `Class['a']`.
      class PClassType < PCatalogEntryType
        attr_reader :class_name

        def initialize(class_name)
          super(nil, 'Class', "Class[#{class_name}]")
          @class_name = class_name
        end

        def to_bunraku
          ['reference', 'Class', class_name, false]
        end

        def to_legacy_argument
          Puppet::Resource.new('Class', class_name)
        end
      end

      class PSensitiveType < PAnyType
        # A secret. It prints as nothing but its kind.
        class Sensitive
          include Bunraku::Wire::Wrapper

          attr_reader :unwrap

          def initialize(value)
            @unwrap = value
          end

          def to_s
            'Sensitive [value redacted]'
          end

          def inspect
            "#<#{self}>"
          end

          def ==(other)
            other.is_a?(Sensitive) && unwrap == other.unwrap
          end
          alias eql? ==
          def hash
            unwrap.hash
          end

          def to_bunraku
            ['sensitive', unwrap]
          end

          def encode_with(coder)
            coder['value'] = unwrap
          end
        end
      end

      class PBinaryType < PAnyType
        # Bytes, which print as Base64.
        class Binary
          attr_reader :binary_buffer

          class << self
            def from_binary_string(bytes)
              new(bytes)
            end
            alias from_string from_binary_string
            def from_base64(text)
              new(text.unpack1('m'))
            end

            def from_base64_strict(text)
              new(text.unpack1('m0'))
            end
          end

          def initialize(bytes)
            @binary_buffer = bytes.b.freeze
          end

          def to_s
            [binary_buffer].pack('m0')
          end

          def relaxed_to_s
            [binary_buffer].pack('m')
          end

          def length
            binary_buffer.bytesize
          end

          def ==(other)
            other.is_a?(Binary) && binary_buffer == other.binary_buffer
          end
          alias eql? ==
          def hash
            binary_buffer.hash
          end

          def to_bunraku
            ['binary', binary_buffer]
          end
        end
      end

      require 'puppet/pops/type_tools'
    end
  end
end
