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
          @filetype || Util::FileType.filetype(:flat)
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

        def drop_native_header
          false
        end

        # Only the state before the run is kept.
        def backup_target(target)
          @backed_up ||= {}
          return if @backed_up[target] || !target_object(target).respond_to?(:backup)

          target_object(target).backup
          @backed_up[target] = true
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

        # Code that parses a line may ask for the `target` that it is in.
        def retrieve(path)
          outer = @target
          @target = path
          text = target_object(path).read
          text.to_s.empty? ? [] : parse(text)
        ensure
          @target = outer
        end

        # The header of the program that owns the file stays on top.
        def to_file(records)
          text = super
          before, native, after = native_header_regex ? text.partition(native_header_regex) : [text]
          "#{native unless drop_native_header}#{header}#{before}#{after}"
        end

        def clean(record)
          record.reject { |field, _| %i[record_type on_disk].include?(field) }
        end

        def clear
          @records = []
          @target_objects = {}
        end

        def target_object(target)
          @target_objects ||= {}
          @target_objects[target] ||= filetype.new(target, *default_mode)
        end

        def instances
          records = targets.flat_map { |target| prefetch_target(target) }
          records.reject { |record| skip_record?(record) }.map { |record| new(record) }
        end

        def targets(resources = nil)
          raise DevError, "the provider #{name} needs a default target" unless default_target

          named = resources.to_h.values.map { |resource| resource.should(:target) }
          [default_target, *@target_objects&.keys, *named].compact.uniq
        end

        # If any file cannot be read, nothing is written.
        def prefetch(resources = nil)
          @records = prefetch_all_targets(resources)
          match_providers_with_resources(resources)
        end

        def prefetch_all_targets(resources)
          targets(resources).flat_map { |target| prefetch_target(target) }
        end

        def match_providers_with_resources(resources)
          unmatched = resources.to_h.dup
          known_records.reject { |record| skip_record?(record) }.each do |record|
            resource = resource_for_record(record, resources.to_h) || adopt_unnamed_record(record, unmatched)
            resource&.provider = new(record)
          end
        end

        def prefetch_target(target)
          found = retrieve(target)
          # A record need not be a hash, and may have no more than `[]` and `[]=`.
          found.each do |record|
            record[:on_disk] = true
            record[:target] = target
            record[:ensure] = :present
          end
          respond_to?(:prefetch_hook) ? prefetch_hook(found) : found
        rescue Error => e
          raise e.exception("#{target}: #{e.message}")
        end

        def flush(record)
          unless record[:on_disk]
            record[:on_disk] = true
            known_records << record
            modified(record[:target] || default_target)
          end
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
          (resource_type.validproperties + resource_type.parameters).each do |attribute|
            define_method(attribute) { field_of_record(attribute) }
            define_method(:"#{attribute}=") do |value|
              mark_target_modified
              @property_hash[attribute] = value
            end
          end
        end

        def initvars
          super
          clear
        end

        def resource_type=(type)
          super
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
        return unless @property_hash.empty?

        known = self.class.record?(resource[:name]) if resource
        @property_hash = known || { record_type: self.class.name, ensure: :absent }
      end

      def record_type
        @property_hash[:record_type]
      end

      def prefetch
        self.class.prefetch(resource[:name] => resource)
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
        unless @property_hash[:target]
          @property_hash[:target] = resource.should(:target) || self.class.default_target
          self.class.modified(@property_hash[:target])
        end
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
        [resource&.should(:target), @property_hash[:target]].each do |target|
          self.class.modified(target) if target && target != :absent
        end
      end
    end
  end
end
