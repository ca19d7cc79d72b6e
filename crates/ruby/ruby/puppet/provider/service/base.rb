# frozen_string_literal: true

# A service that is run by commands, or found in the process table.
Puppet::Type.type(:service).provide(:base, parent: :service) do
  def stopcmd
    nil
  end

  def start
    ucommand(:start)
  end

  def startcmd
    resource[:binary] or raise Puppet::Error, 'a service without a manager needs a start command or a binary'
  end

  def stop
    return ucommand(:stop) if resource[:stop] || stopcmd

    pid = getpid
    Process.kill('TERM', pid.to_i) if pid
  end

  def status
    is_running = resource[:status] || statuscmd ? ucommand(:status, false).exitstatus&.zero? : getpid
    is_running ? :running : :stopped
  end

  def getpid
    pattern = Regexp.new(resource[:pattern] || resource[:binary] || resource[:name])
    processes = execute(%w[ps -efww]).scrub.lines.drop(1)
    _user, pid = processes.grep(pattern).first&.split
    pid
  end
end
