# frozen_string_literal: true

require 'puppet/util/fileparsing'
require 'puppet/util/filetype'

module Puppet
  class Provider
    # The parent of providers whose resources are the records of a file.
    class ParsedFile < Provider
      extend Util::FileParsing

      class << self
        attr_accessor :default_target, :target, :raise_prefetch_errors

        def filetype
          @filetype || Util::FileType
        end

        def filetype=(kind)
          @filetype = kind.is_a?(Class) ? kind : Util::FileType.filetype(kind)
          raise ArgumentError, "the file type #{kind} is not supported" unless @filetype
        end

        # Modules' providers use this instance variable by name.
        def known_records
          @records ||= [] # rubocop:disable Naming/MemoizedInstanceVariableName
        end

        def modified(target)
          changed_targets << target
        end

        def header
          "# HEADER: Bunraku manages some of the entries here. It keeps the others, and comments.\n"
        end

        def default_mode
          nil
        end

        def native_header_regex
          nil
        end

        def backup_target(target)
          (target_object(target).backup if target_object(target).respond_to?(:backup))
        end

        def target_records(target)
          known_records.select { |record| record[:target] == target }
        end

        def skip_record?(record)
          record_type(record[:record_type]).text?
        end

        def record?(name)
          known_records.find { |record| record[:name] == name }
        end

        def resource_for_record(record, resources)
          resources[record[:name]]
        end

        def retrieve(target)
          target_object(target).read.then { |text| text.to_s.empty? ? [] : parse(text) }
        end

        def to_file(records)
          header + super
        end

        def clear
          @records = @target_objects = nil
        end

        def target_object(target)
          @target_objects ||= {}
          @target_objects[target] ||= filetype.new(target, default_mode)
        end

        def instances
          records = targets.flat_map { |target| prefetch_target(target) }
          records.reject { |record| skip_record?(record) }.map { |record| new(record) }
        end

        def targets(resources = nil)
          raise DevError, "the provider #{name} needs a default target" unless default_target

          named = resources.to_h.values.map { |resource| resource.value(:target) }
          [default_target, *@target_objects&.keys, *named].compact.uniq
        end

        # If any file cannot be read, nothing is written.
        def prefetch(resources = nil)
          @records = targets(resources).flat_map { |target| prefetch_target(target) }
          unmatched = resources.to_h.dup
          known_records.reject { |record| skip_record?(record) }.each do |record|
            resource = resource_for_record(record, resources.to_h) || adopt_unnamed_record(record, unmatched)
            resource&.provider = new(record)
          end
        end

        def prefetch_target(target)
          found = retrieve(target).each { |record| record.merge!(on_disk: true, target: target, ensure: :present) }
          respond_to?(:prefetch_hook) ? prefetch_hook(found) : found
        rescue Error => e
          raise e.exception("#{target}: #{e.message}")
        end

        def flush(record)
          known_records << record.merge!(on_disk: true) unless record[:on_disk]
          modified(record[:target] || default_target)
          until changed_targets.empty?
            changed_targets.uniq!
            flush_target(changed_targets.shift)
          end
        end

        def flush_target(target)
          backup_target(target)
          records = target_records(target).reject { |record| record[:ensure] == :absent }
          target_object(target).write(to_file(records))
        end

        def mk_resource_methods
          (resource_type.validproperties + resource_type.parameters - [:name]).each do |attribute|
            define_method(attribute) { field_of_record(attribute) }
            define_method(:"#{attribute}=") do |value|
              mark_target_modified
              @property_hash[attribute] = value
            end
          end
        end

        def initvars
          mk_resource_methods
        end

        private

        def changed_targets
          @changed_targets ||= []
        end

        def adopt_unnamed_record(record, unmatched)
          resource = match(record, unmatched) if respond_to?(:match)
          return unless resource

          record[:name] = resource[:name]
          unmatched.delete(resource.title)
          resource
        end
      end

      attr_accessor :property_hash

      def initialize(record = nil)
        super
        @property_hash = { record_type: self.class.name, ensure: :absent } if @property_hash.empty?
      end

      def exists?
        ![nil, :absent].include?(@property_hash[:ensure])
      end

      def destroy
        self.ensure = :absent
      end

      def create
        resource.class.validproperties.each do |name|
          value = resource.should(name)
          @property_hash[name] = value unless value.nil?
        end
        mark_target_modified
      end

      def flush
        @property_hash[:target] ||= resource.value(:target) || self.class.default_target
        resource.class.key_attributes.each { |key| @property_hash[key] ||= resource[key] }
        self.class.flush(@property_hash)
      end

      private

      # A property that the file has no place for is always as it should be.
      def field_of_record(name)
        return @property_hash[name] if @property_hash[name]
        return :absent if self.class.valid_attr?(self.class.name, name)

        resource&.should(name)
      end

      def mark_target_modified
        [resource&.value(:target), @property_hash[:target]].each do |target|
          self.class.modified(target) if target && target != :absent
        end
      end
    end
  end
end
