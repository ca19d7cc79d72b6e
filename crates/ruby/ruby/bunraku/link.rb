# frozen_string_literal: true

module Bunraku
  # The socket to Bunraku. Either side may call the other while it waits for an answer.
  module Link
    @turn = Thread::Mutex.new
    @handlers = {}
    @told = String.new

    class << self
      # Whether anyone reads debug messages.
      attr_accessor :debugs

      # Is told the name of each question, and of each message for the log.
      attr_writer :listener

      def served_other_than?(files) = @handlers.keys.any? { |request| !files.include?(request[/\A\w+/]) }

      def run(socket)
        @socket = socket
        @socket.sync = true
        @process = Process.pid
        loop { serve(*receive.drop(1)) }
      end

      # Asks Bunraku, and serves its requests until the answer comes.
      def ask(question, *arguments)
        @listener&.call(question)
        in_turn do
          transmit(['call', question, arguments])
          kind, *fields = receive
          (kind, *fields = receive) while kind == 'call' && serve(*fields)
          Wire.check
          kind == 'ok' ? fields.first : raise(Failure.build(*fields))
        end
      end

      # Needs no answer, so it waits for the next message.
      def tell(news, *arguments) = in_turn { @told << frame_of(['tell', news, arguments]) }

      def log(level, message, source = nil)
        @listener&.call('log') unless level.to_sym == :debug
        in_turn { transmit(['log', level.to_s, message.to_s, source.to_s]) } if (@debugs || level.to_sym != :debug) && Process.pid == @process
        nil
      end

      private

      # Threads of a plugin take turns at the socket.
      def in_turn(&)
        raise 'a process that a plugin forked cannot reach Bunraku' unless Process.pid == @process

        @turn.owned? ? yield : @turn.synchronize(&)
      end

      def serve(request, arguments)
        answered = false
        Wire.check
        frame = frame_of(['ok', handler(request).call(*arguments)])
        answered = true
      rescue Exception => e # rubocop:disable Lint/RescueException -- Bunraku must hear of every failure
        raise if Process.pid != @process

        frame = frame_of(['error', Failure.report(e)])
        answered = true
      ensure
        # A `throw` or `break` of the plugin passes through Bunraku's frames, which must end too.
        frame = frame_of(['error', { 'message' => 'a Ruby block was left by throw, break or return' }]) unless answered
        finish(frame, answered) if Process.pid == @process
      end

      def finish(frame, answered)
        write(frame)
        return if answered

        kind, *fields = receive
        (kind, *fields = receive) while kind == 'call' && serve(*fields)
      end

      # `hiera.ask` is the method `ask` of Handlers::Hiera, in handlers/hiera.rb.
      def handler(request)
        @handlers[request] ||= begin
          file, method = request.split('.')
          # Sources come in messages of their own.
          Wire.was_plain = Wire.was_plain.tap { require "bunraku/handlers/#{file}" }
          Handlers.const_get(file.split('_').map(&:capitalize).join, false).method(method)
        end
      end

      def frame_of(message)
        bytes = Wire.dump(message)
        [bytes.bytesize, bytes].pack('Na*')
      end

      def transmit(message) = write(frame_of(message))
      def write(frame) = @socket.write(@told.empty? ? frame : @told.slice!(0..) << frame)

      def receive
        header = @socket.read(4) or exit!(0)
        Wire.load(@socket.read(header.unpack1('N')))
      end
    end
  end
end
