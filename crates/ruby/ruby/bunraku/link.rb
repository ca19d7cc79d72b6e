# frozen_string_literal: true

module Bunraku
  # The socket to Bunraku. Either side may call the other while it waits for an answer.
  #
  # A frame is four bytes of length and then a message, which Wire reads and writes. Bunraku's calls are requests, which
  # the files in handlers/ serve. Ruby's calls are questions.
  module Link
    LEFT_EARLY = { 'message' => 'a Ruby block was left by throw, break or return' }.freeze

    @turn = Thread::Mutex.new
    @handlers = {}
    @unsent_replies = String.new
    @questions_about_node = 0

    class << self
      # Whether anyone reads debug messages.
      attr_accessor :debugs

      # Is told the name of each question, and of each message for the log.
      attr_writer :listener

      # How many questions so far may have had another answer for another node.
      attr_reader :questions_about_node

      # Whether any request so far went to a handler in another file than these.
      def served_other_than?(files)
        @handlers.keys.any? { |request| !files.include?(request[/\A\w+/]) }
      end

      # Serves requests until Bunraku closes the socket, and then ends as any Ruby program does.
      def run(socket)
        attach(socket)
        loop { serve(receive) }
      end

      # Enough for a Ruby that does its own work, and serves requests only while it waits for an answer.
      def attach(socket)
        @socket = socket
        @socket.sync = true
        @process = Process.pid
      end

      # Asks Bunraku, and serves its requests until the answer comes.
      def ask(question, *arguments)
        @listener&.call(question)
        @questions_about_node += 1 if question.start_with?('scope.', 'lookup.')
        in_turn do
          transmit(['call', question, arguments])
          answer = await_answer
          raise answer.fault if answer.fault
          raise Failure.build(*answer.fields) unless answer.kind == 'ok'

          answer.fields.first
        end
      end

      # Serves a request whose reply Bunraku does not need at once, so that it travels with the next message.
      def serve_ahead(message)
        reply = reply_to(message)
        in_turn { @unsent_replies << reply }
      end

      def log(level, message, source = nil)
        is_debug = level.to_sym == :debug
        @listener&.call('log') unless is_debug
        return if (is_debug && !@debugs) || forked?

        in_turn { transmit(['log', level.to_s, message.to_s, source.to_s]) }
        nil
      end

      def forked?
        Process.pid != @process
      end

      private

      # Threads of a plugin take turns at the socket.
      def in_turn(&block)
        raise 'a process that a plugin forked cannot reach Bunraku' if forked?

        @turn.owned? ? yield : @turn.synchronize(&block)
      end

      def await_answer
        message = receive
        while message.kind == 'call'
          serve(message)
          message = receive
        end
        message
      end

      def serve(message)
        reply = reply_to(message)
      ensure
        send_reply(reply) unless forked?
      end

      def reply_to(message)
        frame_of(['ok', call_handler(message)])
      rescue Exception => e # rubocop:disable Lint/RescueException -- Bunraku must hear of every failure
        raise if forked?

        frame_of(['error', Failure.report(e)])
      end

      # There is no reply if the plugin left by `throw` or `break`. It is then on its way through an earlier question,
      # so Bunraku's frames for that question must end too, and their answer is dropped.
      def send_reply(reply)
        return write(reply) if reply

        transmit(['error', LEFT_EARLY])
        await_answer
      end

      def call_handler(message)
        raise message.fault if message.fault

        request, arguments = message.fields
        (@handlers[request] ||= load_handler(request)).call(*arguments)
      end

      # `hiera.ask` is the method `ask` of Handlers::Hiera, in handlers/hiera.rb.
      def load_handler(request)
        file, name = request.split('.')
        require "bunraku/handlers/#{file}"
        Handlers.const_get(file.split('_').map(&:capitalize).join, false).method(name)
      end

      def frame_of(message)
        bytes = Wire.dump(message)
        [bytes.bytesize, bytes].pack('Na*')
      end

      def transmit(message)
        write(frame_of(message))
      end

      def write(frame)
        frame = @unsent_replies.slice!(0..) << frame unless @unsent_replies.empty?
        @socket.write(frame)
      end

      def receive
        # Asking fills Ruby's buffer, so that a short message takes one system call.
        exit if @socket.eof?
        Wire.load(@socket.read(@socket.read(4).unpack1('N')))
      end
    end
  end
end
