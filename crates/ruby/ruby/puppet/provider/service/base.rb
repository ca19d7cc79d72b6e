# frozen_string_literal: true

# A service that is run by commands, or found in the process table.
Puppet::Type.type(:service).provide(:base, parent: :service) do
  commands kill: 'kill'

  def statuscmd
    nil
  end

  def stopcmd
    nil
  end

  def start
    service_command(:start)
  end

  def startcmd
    resource[:binary] or raise Puppet::Error, 'a service without a manager needs a start command or a binary'
  end

  def stop
    return service_command(:stop) if resource[:stop] || stopcmd

    pid = getpid
    kill(pid) if pid
  end

  def status
    is_running = resource[:status] || statuscmd ? service_command(:status, false).exitstatus&.zero? : getpid
    is_running ? :running : :stopped
  end

  def getps
    'ps -efww'
  end

  def getpid
    pattern = Regexp.new(resource[:pattern])
    processes = execute(getps).scrub.lines.drop(1)
    _user, pid = processes.grep(pattern).first&.split
    pid
  end
end
