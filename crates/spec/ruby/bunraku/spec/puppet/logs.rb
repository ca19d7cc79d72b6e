# frozen_string_literal: true

module Puppet
  module Util
    # A message, and the places that a spec has messages sent to.
    class Log
      LEVELS = Logging::LEVELS

      @destinations = []
      @level = :notice

      class << self
        attr_reader :level, :destinations

        def level=(level)
          @level = level.to_sym
          Bunraku::Link.debugs = @level == :debug
        end

        # `:console`, or an object that takes `<<`.
        def newdestination(destination)
          destinations << destination unless destinations.include?(destination)
        end

        def close(destination)
          destinations.delete(destination)
        end

        def close_all
          destinations.clear
        end
      end

      attr_reader :level, :message, :source
      alias to_s message

      def initialize(level:, message:, source: nil)
        @level = level.to_sym
        @message = message.to_s
        @source = source.to_s.empty? ? 'Puppet' : source.to_s
      end
    end
  end

  module Test
    # Puts messages into an array.
    class LogCollector
      def initialize(logs)
        @logs = logs
      end

      def <<(message)
        @logs << message
      end
    end
  end
end

module Bunraku
  # Messages on their way to a spec.
  module Spec
    # Takes the messages of plugins and of compiles to Puppet::Util::Log.
    module Logs
      # They stay in this process.
      module Kept
        def log(level, message, source = nil)
          Logs.deliver(level, message, source)
        end
      end
      Link.singleton_class.prepend(Kept)

      class << self
        def deliver(level, message, source)
          log = Puppet::Util::Log
          return if log::LEVELS.index(level.to_sym).to_i < log::LEVELS.index(log.level)

          record = log.new(level: level, message: message, source: source)
          log.destinations.each do |place|
            place == :console ? warn("#{level.capitalize}: #{message}") : place << record
          end
          nil
        end

        def deliver_all(messages)
          messages.each { |one| deliver(one['level'], one['message'], one['source']) }
        end

        def reset
          Puppet::Util::Logging::SAID.clear
        end
      end
    end

    # A spec may expect `Puppet.warning` of what is said only once.
    module SaidOnce
      def warn_once(kind, key, message, _file = nil, _line = nil, level = :warning)
        said = Puppet::Util::Logging::SAID
        return if said.key?([kind, key]) || Array(Puppet[:disable_warnings]).join(',').include?(kind.to_s)

        said[[kind, key]] = true
        public_send(level, message)
      end
    end
    Puppet.singleton_class.include(SaidOnce)
  end
end
