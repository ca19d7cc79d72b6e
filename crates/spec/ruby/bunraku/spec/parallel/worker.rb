# frozen_string_literal: true

module Bunraku
  module Spec
    # A fork that runs one group after another, and sends what RSpec's reporter is told.
    class Worker
      # Seconds for which events gather, before they go in one write.
      PAUSE = 0.1

      # The index of the group that it runs now.
      attr_reader :group

      # `subjects` are all groups and examples. Both processes know each by its index.
      def initialize(groups, subjects, others)
        @socket, theirs = UNIXSocket.pair
        [$stdout, $stderr].each(&:flush)
        @process = Server.fork do
          [self, *others].each { |worker| worker.to_io.close }
          @socket = theirs
          work(groups, subjects)
        end
        theirs.close
      end

      def to_io
        @socket
      end

      # Without a group, it ends.
      def assign(group)
        @group = group
        @socket.puts(group || 'end')
      rescue SystemCallError
        # It has ended, which the next read shows.
        nil
      end

      # Its next events, or nil once it has ended.
      def read
        length = @socket.read(4)&.unpack1('N')
        return unless length

        bytes = @socket.read(length)
        Marshal.load(bytes) if bytes&.bytesize == length
      rescue Errno::ECONNRESET
        nil
      end

      def wait
        @socket.close
        Process.wait2(@process).last
      end

      def stop
        Process.kill('TERM', @process)
        wait
      end

      private

      # It leaves by `exit!`, since what is to run at the exit belongs to the first process.
      def work(groups, subjects)
        @indexes = subjects.each_with_index.with_object({}.compare_by_identity) { |(one, at), all| all[one] = at }
        @unsent = []
        @sent_at = 0
        Coverage.instance.partial = true
        run_groups(groups, forwarding_reporter)
        send_event([:coverage, Coverage.instance.state], at_once: true)
        is_complete = true
      rescue StandardError, ScriptError, Lacks::Error => e
        warn e.full_message unless e.is_a?(Errno::EPIPE)
      ensure
        [$stdout, $stderr].each(&:flush)
        exit!(is_complete ? 0 : 1)
      end

      def run_groups(groups, reporter)
        while (index = Integer(@socket.gets.to_s, exception: false))
          groups[index].singleton_class.remove_method(:run)
          has_passed = groups[index].run(reporter)
          $stdout.flush
          send_event([:done, has_passed ? true : false], at_once: true)
        end
      end

      def forwarding_reporter
        forward = method(:forward)
        send_event = method(:send_event)
        RSpec.configuration.reporter.tap do |reporter|
          reporter.define_singleton_method(:notify) { |event, notification| forward.call(event, notification) }
          reporter.define_singleton_method(:notify_non_example_exception) do |error, context|
            send_event.call([:outside_examples, Replay.portable(error), context])
          end
        end
      end

      def forward(event, notification)
        case event
        when :example_group_started, :example_group_finished
          index = @indexes[notification.group]
          send_event([event, index]) if index
        when :example_finished then forward_example(notification.example)
        when :message then send_event([:message, notification.message.to_s])
        when :deprecation then send_event([:deprecation, notification.to_h.transform_values { |part| part&.to_s }])
        end
      end

      # One that was defined while the suite ran is unknown to the first process, and only its failure can be told.
      def forward_example(example)
        index = @indexes[example]
        return send_event([:example, index, Replay.outcome_of(example)]) if index

        return unless example.exception

        send_event([:outside_examples, Replay.portable(example.exception), example.full_description])
      end

      def send_event(event, at_once: false)
        @unsent << event
        now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
        return unless at_once || now - @sent_at > PAUSE

        bytes = Marshal.dump(@unsent)
        @socket.write([bytes.bytesize, bytes].pack('Na*'))
        @unsent.clear
        @sent_at = now
      end
    end
  end
end
