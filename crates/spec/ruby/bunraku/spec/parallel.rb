# frozen_string_literal: true

require_relative 'parallel/replay'
require_relative 'parallel/worker'

module Bunraku
  module Spec
    # Runs the outermost groups in forks of this process, which has loaded them all. It tells RSpec's own reporter of
    # what they did, in the order of one process, so that every format comes out as usual.
    class Parallel
      # Hands the groups over to the forks.
      module Runner
        def run_specs(groups)
          jobs = Parallel.jobs_for(groups)
          return super if jobs < 2

          parallel = Parallel.new(groups, jobs)
          groups.each_with_index do |group, index|
            group.define_singleton_method(:run) { |reporter| parallel.report(index, reporter) }
          end
          super
        ensure
          parallel&.stop
        end
      end
      RSpec::Core::Runner.prepend(Runner)

      # Under parallel_tests the cores are taken, and SimpleCov sees only its own process.
      def self.jobs_for(groups)
        return 1 if RSpec.configuration.dry_run? || ENV.key?('TEST_ENV_NUMBER') || defined?(SimpleCov)

        [ENV.fetch('BUNRAKU_TEST_JOBS', '1').to_i, groups.count { |group| group.descendant_filtered_examples.any? }].min
      end

      def initialize(groups, jobs)
        @groups = groups
        @jobs = jobs
        @waiting = groups.each_index.to_a
        @events = groups.map { [] }
        @subjects = groups.flat_map(&:descendants).flat_map { |group| [group, *group.examples] }
      end

      # Tells the reporter of one group, as its events come. Gives whether all of it passed.
      def report(index, reporter)
        start unless @workers
        replay = Replay.new(@subjects, reporter)
        until RSpec.world.wants_to_quit
          receive while @events[index].empty?
          kind, *fields = @events[index].shift
          return fields.first if kind == :done

          replay.public_send(kind, *fields)
        end
        false
      ensure
        finish if index == @groups.size - 1
      end

      def stop
        @workers&.each(&:stop)&.clear
      end

      private

      # Not before now, since the hooks that run before the suite are for all of them.
      def start
        @workers = []
        @jobs.times { @workers << Worker.new(@groups, @subjects, @workers) }
        @workers.each { |worker| worker.assign(@waiting.shift) }
      end

      def finish
        receive until @workers.empty? || RSpec.world.wants_to_quit
        stop
      end

      def receive
        return @waiting.each { |index| give_up(index, 'no process is left to run it') }.clear if @workers.empty?

        ready, = IO.select(@workers)
        ready.each do |worker|
          events = worker.read
          events ? events.each { |event| take(worker, event) } : bury(worker)
        end
      end

      def take(worker, event)
        return Coverage.instance.merge(event.last) if event.first == :coverage

        @events[worker.group] << event
        worker.assign(@waiting.shift) if event.first == :done
      end

      def bury(worker)
        status = @workers.delete(worker).wait
        give_up(worker.group, "its process ended with #{status}") if worker.group
      end

      def give_up(index, reason)
        error = Replay.portable(RuntimeError.new(reason))
        @events[index].push([:outside_examples, error, "#{@groups[index].location} did not finish."], [:done, false])
      end
    end
  end
end
