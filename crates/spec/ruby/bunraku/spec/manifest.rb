# frozen_string_literal: true

module Bunraku
  module Spec
    # The Puppet code that an example stands for.
    module Manifest
      @sites = {}

      class << self
        def declaration_of_class(name, parameters)
          parameters.nil? || parameters == {} ? "include #{name}" : "class { '#{name}': #{attributes(parameters)} }"
        end

        def declaration(type, title, parameters)
          titles = title.is_a?(Array) ? "[#{title.map { |one| quoted(one) }.join(', ')}]" : quoted(title)
          "#{type} { #{titles}: #{attributes(parameters)} }"
        end

        def assertion(type, value)
          "$test = #{literal(value)}\nassert_type(#{type}, $test)"
        end

        # The text of a main manifest, which is a file or a folder of them.
        def site(path)
          @sites[path] ||= begin
            files = FileTest.directory?(path) ? Dir.glob('*.pp', base: path).sort.map { "#{path}/#{_1}" } : [path]
            files.select { |file| FileTest.file?(file) }.map { |file| text_of(file) }.join("\n")
          end
        end

        # An object of the spec's own, such as `ref` gives, stands for what its `inspect` says.
        def literal(value)
          case value
          when Hash then "{ #{value.map { |key, inner| "#{literal(key)} => #{literal(inner)}" }.join(', ')} }"
          when Array then "[ #{value.map { |element| literal(element) }.join(', ')} ]"
          when :default, :undef then value.to_s
          when Symbol then literal(value.to_s)
          else value.inspect.gsub('$', '\\$')
          end
        end

        private

        def text_of(file)
          File.open(file, 'r:bom|utf-8', &:read)
        end

        def attributes(parameters)
          parameters.map { |name, value| "#{name} => #{literal(value)}" }.join(', ')
        end

        def quoted(title)
          title.include?("'") ? title.inspect : "'#{title}'"
        end
      end
    end
  end
end
