# frozen_string_literal: true

module Puppet
  module Util
    # Declares the kinds of line in a file, and turns lines into records and back.
    module FileParsing
      # One kind of line. Its block is its `process` method, or with `block_eval: :instance` defines any of its hooks.
      class FileRecord
        attr_accessor :name, :type, :match, :absent, :separator, :joiner, :rts, :rollup, :block_eval
        attr_reader :fields, :optional

        def initialize(type, name, options, &block)
          @type = type
          @name = name.to_sym
          defaults = { absent: '', separator: /\s+/, joiner: ' ', rollup: true, fields: [], optional: [] }
          defaults.merge(options).each { |option, value| public_send(:"#{option}=", value) }
          return unless block

          block_eval == :instance ? instance_eval(&block) : define_singleton_method(:process, &block)
        end

        def fields=(names)
          @fields = names.map(&:to_sym)
        end

        def optional=(names)
          @optional = Array(names).map(&:to_sym)
        end

        %i[post_parse pre_gen to_line].each do |hook|
          define_method(:"#{hook}=") { |code| define_singleton_method(hook, &code) }
        end

        def text?
          type == :text
        end

        def join(record)
          values = fields.map do |field|
            next record[field].to_s unless [nil, :absent, [:absent]].include?(record[field])
            next absent if optional.include?(field)

            raise ArgumentError, "an entry cannot be written without its #{field}"
          end
          values.compact.join(joiner)
        end

        # Nothing if the line is of another kind.
        def parse(line)
          return if text? && !match.match?(line)
          return process(line.dup) if respond_to?(:process)
          return { line: line } if text?

          values = match ? match.match(line)&.captures : split(line)
          return unless values

          fields.zip(values).to_h { |field, value| [field, value.nil? || value == absent ? :absent : value] }
        end

        private

        def split(line)
          values = line.split(separator == ' ' ? / / : separator)
          return values unless rollup && values.size > fields.size

          # The last field takes all that is left.
          last = fields.size - 1
          [*values.take(last), values.drop(last).join(joiner)]
        end
      end

      attr_writer :line_separator, :trailing_separator

      def line_separator
        @line_separator || "\n"
      end

      def trailing_separator
        @trailing_separator != false
      end

      def record_line(name, options, &block)
        record_types[name.to_sym] = FileRecord.new(:record, name, options, &block)
      end

      def text_line(name, options, &block)
        record_types[name.to_sym] = FileRecord.new(:text, name, options, &block)
      end

      def record_type(name)
        record_types[name.to_sym]
      end

      def clear_records
        record_types.clear
      end

      def records?
        record_types.any?
      end

      def fields(name)
        record_type(name)&.fields&.dup
      end

      def valid_attr?(name, attribute)
        attribute.to_sym == :ensure || fields(name).to_a.include?(attribute.to_sym)
      end

      def lines(text)
        text.delete_suffix(line_separator).split(line_separator, -1)
      end

      def to_file(records)
        text = records.map { |record| to_line(record) }.join(line_separator)
        trailing_separator ? text + line_separator : text
      end

      def parse(text)
        lines(text).map.with_index(1) do |line, number|
          parse_line(line) or raise Error, "line #{number} is not understood"
        end
      end

      def parse_line(line)
        record_types.each_value do |kind|
          record = kind.parse(line)
          next unless record

          record[:record_type] = kind.name
          kind.post_parse(record) if kind.respond_to?(:post_parse)
          return record
        end
        nil
      end

      def to_line(record)
        kind = record_type(record[:record_type])
        raise ArgumentError, "there is no kind of line called #{record[:record_type].inspect}" unless kind

        if kind.respond_to?(:pre_gen)
          record = record.dup
          kind.pre_gen(record)
        end
        return record[:line] if kind.text?
        return kind.to_line(record) if kind.respond_to?(:to_line)

        trailing = kind.rts == true ? /\s+\z/ : kind.rts
        trailing ? kind.join(record).sub(trailing, '') : kind.join(record)
      end

      private

      def record_types
        @record_types ||= {}
      end
    end
  end
end
