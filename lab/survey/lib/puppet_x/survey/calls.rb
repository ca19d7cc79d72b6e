# frozen_string_literal: true

require 'timeout'

module PuppetX
  module Survey
    # Makes up calls of a function. Most random arguments are refused, so it goes on from those that were not, and gives
    # results back as arguments.
    class Calls
      Secret = Struct.new(:value)
      DataType = Struct.new(:text)
      ROUNDS = 400
      TIME_LIMIT = 1
      TEXTS = ['', ' ', 'a', 'B', 'a b', 'é', "a\nb\r\n", '0', '1', '007', '-2', '1.5', '0x1f', '2 GB', '0-2', 'true',
               'no', 'undef', 'a.b', '/a/b.c', %(a"'$\\), '::1', '192.0.2.1', '{"a":[1,null]}', "a: [1, ~]\nb: yes\n",
               'notify', 'Notify[a]', 'present', 'stdlib', 'local all all ident'].freeze
      OTHERS = [nil, true, false, 0, 1, 2, -1, 12, 0.5, :default, /a/].freeze

      # `source` is the function's Ruby, whose short strings and types of parameters guide the search.
      def initialize(source, seed)
        @random = Random.new(seed)
        @texts = TEXTS + source.scan(/'([\w.:-]{1,20})'/).flatten.uniq
        @declared_types = source.scan(/^\s*\w*param '([^']+)'/).flatten
        @accepted = []
        @results = []
      end

      # Gives each list of arguments that was tried. The block makes a call, and gives its result or throws `:refused`.
      def explore(&block)
        Array.new(ROUNDS) { attempt(next_arguments, &block) }.compact
      end

      private

      def attempt(arguments)
        catch(:refused) do
          result = Timeout.timeout(TIME_LIMIT) { yield arguments }
          @accepted << arguments
          @results << result if result.instance_of?(String) && result.size < 200 && result.valid_encoding?
        end
        arguments
      rescue Timeout::Error
        nil
      end

      def next_arguments
        return fresh_arguments if @accepted.empty? || chance?(0.25)

        arguments = pick(@accepted).dup
        place = @random.rand(arguments.size + 1)
        arguments[place] = chance?(0.5) ? value : of_same_kind(arguments[place])
        arguments
      end

      def fresh_arguments
        return Array.new(pick([0, 1, 1, 1, 2, 2, 3])) { value } if @declared_types.empty? || chance?(0.3)

        @declared_types.first(@random.rand(@declared_types.size) + 1).map { |type| of_type(type) }
      end

      def of_type(type)
        case pick(type.scan(/\AArray\[String|\AType|String|Array|Hash|Integer|Boolean/))
        when 'Array[String' then Array.new(@random.rand(3)) { chance?(0.5) ? text : TEXTS.last.dup }
        when 'Type' then DataType.new(pick(%w[String Integer[0] Array[String] Hash]))
        when 'String' then text
        when 'Array' then array(0)
        when 'Hash' then table(0)
        when 'Integer' then @random.rand(20)
        when 'Boolean' then chance?(0.5)
        else value
        end
      end

      def of_same_kind(model)
        case model
        when String then text
        when Array then array(0)
        when Hash then table(0)
        else value
        end
      end

      def value(depth = 0)
        case @random.rand(depth < 2 ? 11 : 7)
        when 0..3 then text
        when 4..5 then pick(OTHERS)
        when 6 then chance?(0.3) ? Secret.new(text) : text
        when 7..8 then array(depth)
        else table(depth)
        end
      end

      def text
        return pick(@texts).dup if @results.empty? || chance?(0.6)

        format(pick(['%s', '%s', 'x%s', '%sx', "%s\n"]), pick(@results))
      end

      # One element may stand twice, which YAML shows.
      def array(depth)
        elements = Array.new(@random.rand(4)) { value(depth + 1) }
        chance?(0.3) ? elements + elements.last(1) : elements
      end

      def table(depth)
        Array.new(@random.rand(4)) { [chance?(0.9) ? text : pick(OTHERS), value(depth + 1)] }.to_h
      end

      def pick(choices)
        choices.sample(random: @random)
      end

      def chance?(likelihood)
        @random.rand < likelihood
      end
    end
  end
end
