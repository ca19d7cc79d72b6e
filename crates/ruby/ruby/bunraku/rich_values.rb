# frozen_string_literal: true

require 'puppet/pops'

module Bunraku
  # The Ruby objects that stand for values with no form in Marshal. `wire/rich.rs` is the other side.
  module RichValues
    # A value that stays in Bunraku.
    class Handle
      attr_reader :to_s

      def initialize(id, text)
        @id = id
        @to_s = text
      end

      def to_bunraku
        ['handle', @id]
      end
    end

    @wrappers = {}

    class << self
      # By the name of a class in Bunraku, what makes a Ruby object of its Handle.
      attr_reader :wrappers

      def build(kind, *fields)
        types = Puppet::Pops::Types
        case kind
        when 'sensitive' then types::PSensitiveType::Sensitive.new(*fields)
        when 'binary' then types::PBinaryType::Binary.from_binary_string(*fields)
        when 'text' then from_text(*fields)
        when 'object' then Puppet::DataTypes.instantiate(*fields)
        when 'reference' then reference(*fields)
        when 'type' then types.const_get("P#{fields.first}Type").new(*fields.drop(1))
        when 'ruby' then Wire.objects.fetch(fields.first)
        else handle(*fields)
        end
      end

      def describe(value)
        return value.to_bunraku if value.respond_to?(:to_bunraku)
        return ['text', 'URI', value.to_s] if value.class.name&.start_with?('URI::')

        Puppet::DataTypes.describe(value) || keep_in_ruby(value)
      end

      private

      def handle(id, text, class_name = nil)
        handle = Handle.new(id, text)
        wrappers.key?(class_name) ? wrappers[class_name].call(handle) : handle
      end

      # Bunraku gets only a number for an object that it has no form for.
      def keep_in_ruby(object)
        Wire.objects.push(object)
        ['ruby', Wire.objects.size - 1, object.class.to_s, object.to_s]
      end

      def from_text(type, text)
        case type
        when 'Timestamp' then Puppet::Pops::Time::Timestamp.from_text(text)
        when 'Timespan' then Puppet::Pops::Time::Timespan.from_text(text)
        when 'SemVer' then SemanticPuppet::Version.parse(text)
        when 'SemVerRange' then SemanticPuppet::VersionRange.new(text)
        else URI.parse(text)
        end
      end

      def reference(type, title, is_attribute)
        return Puppet::Resource.new(type, title.to_s) if is_attribute
        return Puppet::Pops::Types::PClassType.new(title) if type == 'Class'

        Puppet::Pops::Types::PResourceType.new(type, title)
      end
    end
  end
end
