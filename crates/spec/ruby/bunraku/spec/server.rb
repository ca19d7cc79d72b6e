# frozen_string_literal: true

require 'socket'

module Bunraku
  module Spec
    # The process that compiles. It ends when the socket closes.
    module Server
      # Counts the requests that are being served, one inside the other.
      module Serving
        private

        def serve(message)
          Server.depth += 1
          super
        ensure
          Server.depth -= 1
        end
      end

      @depth = 0

      class << self
        attr_accessor :depth

        # Whether the running code was called by a compile, and not by a spec.
        def serving?
          @depth.positive?
        end

        def start
          @socket, theirs = UNIXSocket.pair
          # In a group of its own, since Ctrl-C is RSpec's to deal with.
          @process = Process.spawn(ENV.fetch('BUNRAKU_PROGRAM'), 'test', '--serve', in: theirs, pgroup: true)
          theirs.close
          load_first_sources
          Link.singleton_class.prepend(Serving)
          Link.attach(@socket)
          owner = Process.pid
          at_exit { stop if Process.pid == owner }
        end

        def ask(question, *arguments)
          Link.ask("suite.#{question}", *arguments)
        end

        # Runs the block in a fork that has a connection of its own, and gives the fork's number.
        def fork
          socket = connect_again
          child = Process.fork do
            @socket.close
            Link.attach(socket)
            Compiles.forget
            yield
          end
          socket.close
          child
        end

        private

        def load_first_sources
          length = @socket.read(4) or abort 'Error: bunraku ended before it answered RSpec'
          Marshal.load(@socket.read(length.unpack1('N'))).each do |feature, source|
            RubyVM::InstructionSequence.compile(source, "<bunraku>/#{feature}.rb").eval
          end
        end

        # A socket's path has room for about a hundred bytes.
        def connect_again
          Dir.mktmpdir('bunraku', Dir.tmpdir.bytesize > 60 ? '/tmp' : nil) do |folder|
            UNIXServer.open("#{folder}/socket") do |listener|
              ask('branch', listener.path)
              listener.accept
            end
          end
        end

        def stop
          @socket.shutdown
          Process.wait(@process)
        rescue SystemCallError
          # A spec has waited for it already.
          nil
        end
      end
    end
  end
end
