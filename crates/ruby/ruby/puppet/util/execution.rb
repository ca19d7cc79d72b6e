# frozen_string_literal: true

module Puppet
  module Util
    # Runs commands for plugins.
    module Execution
      LOCALE_VARIABLES = %w[LANG LC_ALL LC_MESSAGES LANGUAGE LC_COLLATE LC_CTYPE LC_MONETARY LC_NUMERIC LC_TIME].freeze
      C_LOCALE = { 'LANG' => 'C', 'LC_ALL' => 'C' }.freeze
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
          if options[:failonfail] && status != 0
            raise Puppet::ExecutionFailure, "Execution of '#{shown}' returned #{status}: #{output.scrub.strip}"
          end

          ProcessOutput.new(output, status)
        end

        def execpipe(command, failonfail = true, &block)
          text = Array(command).join(' ')
          result = IO.popen(C_LOCALE, "#{text} 2>&1", &block)
          if failonfail && !Process.last_status.success?
            raise Puppet::ExecutionFailure,
                  "Execution of '#{text}' failed: #{result}"
          end

          result
        end

        private

        # Output goes to a file, so that a daemon that keeps it open does not hold us up.
        def capture(command, options)
          folder = options[:cwd]
          raise ArgumentError, "the working folder #{folder} does not exist" if folder && !File.directory?(folder)

          Tempfile.create('bunraku') do |file|
            File.unlink(file.path)
            _, status = Process.wait2(fork { become(command, options, file) })
            file.rewind
            [file.read, status.exitstatus]
          end
        end

        # Runs in the child, and never returns.
        def become(command, options, file)
          $stdout.reopen(options[:squelch] ? File.open(File::NULL, 'w') : file)
          $stderr.reopen(options[:combine] ? $stdout : File.open(File::NULL, 'w'))
          $stdin.reopen(options[:stdinfile] || File::NULL)
          Process.setsid
          drop_privileges(options[:uid], options[:gid])
          exec(variables(options), *exec_arguments(command), chdir: options[:cwd] || Dir.pwd)
        rescue StandardError => e
          $stdout.puts("cannot run the command: #{e.message}")
        ensure
          exit!(1)
        end

        # A pair in the program's place keeps Ruby from using a shell.
        def exec_arguments(command)
          return Array(command) unless command.is_a?(Array) && command.size > 1

          program, *arguments = command
          [[program, program], *arguments]
        end

        # A variable that is nil is unset.
        def variables(options)
          variables = USER_VARIABLES.to_h { |name| [name, nil] }
          if options.fetch(:override_locale, true)
            LOCALE_VARIABLES.each { |name| variables[name] = nil }
            variables.merge!(C_LOCALE)
          end
          (options[:custom_environment] || {}).each { |name, value| variables[name.to_s] = value&.to_s }
          variables
        end

        def number?(name)
          name.to_s.match?(/\A\d+\z/)
        end

        def account_of(user)
          number?(user) ? Etc.getpwuid(user.to_i) : Etc.getpwnam(user)
        end

        def gid_of(group)
          number?(group) ? group.to_i : Etc.getgrnam(group).gid
        end

        # A user's own groups replace root's supplementary ones.
        def drop_privileges(user, group)
          account = account_of(user) if user
          gid = group ? gid_of(group) : account&.gid
          return unless gid

          Process.initgroups(account.name, gid) if account && Process.euid.zero?
          Process::GID.change_privilege(gid)
          Process::UID.change_privilege(account.uid) if account
        end
      end
    end
  end
end
