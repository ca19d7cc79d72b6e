# frozen_string_literal: true

module Puppet
  module Util
    # Runs commands for plugins.
    module Execution
      LOCALE_VARIABLES = %w[LANG LC_ALL LC_MESSAGES LANGUAGE LC_COLLATE LC_CTYPE LC_MONETARY LC_NUMERIC LC_TIME].freeze
      USER_VARIABLES = %w[HOME USER LOGNAME].freeze
      NO_OPTIONS = { failonfail: true, combine: true }.freeze

      # What a command printed, with its status.
      class ProcessOutput < String
        attr_reader :exitstatus

        def initialize(text, exitstatus)
          super(text)
          @exitstatus = exitstatus
        end
      end

      class << self
        # An array runs without a shell. With options given, failures and standard error count only if they say so.
        def execute(command, options = NO_OPTIONS)
          command = command.flatten.map(&:to_s) if command.is_a?(Array)
          shown = options[:sensitive] ? '[redacted]' : Array(command).join(' ')
          Puppet.debug("running '#{shown}'")
          output, status = capture(command, options)
          raise Puppet::ExecutionFailure, "'#{shown}' returned #{status}: #{output.scrub.strip}" if options[:failonfail] && status != 0

          ProcessOutput.new(output, status)
        end

        def execpipe(command, failonfail = true, &)
          text = Array(command).join(' ')
          result = IO.popen({ 'LANG' => 'C', 'LC_ALL' => 'C' }, "#{text} 2>&1", &)
          raise Puppet::ExecutionFailure, "'#{text}' failed: #{result}" if failonfail && !Process.last_status.success?

          result
        end

        private

        # Output goes to a file, so that a daemon that keeps it open does not hold us up.
        def capture(command, options)
          raise ArgumentError, "the working folder #{options[:cwd]} does not exist" if options[:cwd] && !File.directory?(options[:cwd])

          Tempfile.create('bunraku') do |file|
            File.unlink(file.path)
            _, status = Process.wait2(fork { become(command, options, file) })
            [file.tap(&:rewind).read, status.exitstatus]
          end
        end

        def become(command, options, file)
          $stdout.reopen(options[:squelch] ? File.open(File::NULL, 'w') : file)
          $stderr.reopen(options[:combine] ? $stdout : File.open(File::NULL, 'w'))
          $stdin.reopen(options[:stdinfile] || File::NULL)
          Process.setsid
          drop_privileges(options[:uid], options[:gid])
          arguments = command.is_a?(Array) && command.size > 1 ? [[command.first] * 2, *command.drop(1)] : Array(command)
          exec(variables(options), *arguments, chdir: options[:cwd] || Dir.pwd)
        rescue StandardError => e
          $stdout.puts("cannot run the command: #{e.message}")
        ensure
          exit!(1)
        end

        def variables(options)
          locale = options.fetch(:override_locale, true) ? LOCALE_VARIABLES.to_h { |name| [name, nil] }.merge('LANG' => 'C', 'LC_ALL' => 'C') : {}
          custom = (options[:custom_environment] || {}).to_h { |name, value| [name.to_s, value&.to_s] }
          USER_VARIABLES.to_h { |name| [name, nil] }.merge(locale, custom)
        end

        # A user's own groups replace root's supplementary ones.
        def drop_privileges(user, group)
          account = user && (user.to_s.match?(/\A\d+\z/) ? Etc.getpwuid(user.to_i) : Etc.getpwnam(user))
          gid = group.to_s.match?(/\A\d+\z/) ? group.to_i : group && Etc.getgrnam(group).gid
          gid ||= account&.gid or return
          Process.initgroups(account.name, gid) if account && Process.euid.zero?
          Process::GID.change_privilege(gid)
          Process::UID.change_privilege(account.uid) if account
        end
      end
    end
  end
end
