# frozen_string_literal: true

require 'puppet/util/posix'

module Puppet
  # Helpers for paths, the environment and repeatable random numbers.
  module Util
    {
      CharacterEncoding: 'character_encoding', Checksums: 'checksums', Colors: 'colors', Diff: 'diff',
      Errors: 'errors', Execution: 'execution', Feature: 'feature', FileParsing: 'fileparsing', FileType: 'filetype',
      IniConfig: 'inifile', Json: 'json', Package: 'package', Platform: 'platform', Profiler: 'profiler',
      RetryAction: 'retry_action', RpmCompare: 'rpm_compare', SELinux: 'selinux', SUIDManager: 'suidmanager',
      SymbolicFileMode: 'symbolic_file_mode', Warnings: 'warnings', Yaml: 'yaml'
    }.each { |constant, file| autoload constant, "puppet/util/#{file}" }

    WINDOWS_ROOT = %r{\A([A-Za-z]:[\\/]|[\\/]{2}[^\\/]+[\\/][^\\/]+)}.freeze

    include POSIX
    extend POSIX

    module_function

    # Only the owner may read a new file, unless a mode is given. An old one keeps its own.
    def replace_file(path, default_mode, **, &block)
      mode = default_mode.is_a?(String) ? SymbolicFileMode.symbolic_mode_to_int(default_mode) : default_mode
      FileSystem.replace_file(path, (mode || 0o600 unless File.exist?(path)), &block)
    end

    def thinmark
      start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
      yield
      Process.clock_gettime(Process::CLOCK_MONOTONIC) - start
    end

    def absolute_path?(path, platform = nil)
      raise Puppet::DevError, "unknown platform #{platform}" unless [nil, :posix, :windows].include?(platform)

      path.to_s.match?(platform == :windows ? WINDOWS_ROOT : %r{\A/})
    end

    def which(program)
      folders = ENV.fetch('PATH', '').split(':')
      candidates = absolute_path?(program) ? [program] : folders.map { |folder| File.expand_path(program, folder) }
      candidates.find { |path| File.file?(path) && File.executable?(path) }
    end

    def withenv(variables, _mode = :posix)
      saved = ENV.to_hash
      variables.each { |name, value| ENV[name.to_s] = value&.to_s }
      yield
    ensure
      ENV.replace(saved)
    end

    def withumask(mask)
      saved = File.umask(mask)
      yield
    ensure
      File.umask(saved)
    end

    def get_env(name, _mode = nil)
      ENV.fetch(name, nil)
    end

    def set_env(name, value = nil, _mode = nil)
      ENV.store(name, value)
    end

    def symbolizehash(hash)
      hash.transform_keys { |key| key.respond_to?(:intern) ? key.intern : key }
    end

    def deterministic_rand_int(seed, max)
      Random.new(seed).rand(max)
    end

    def deterministic_rand(seed, max)
      deterministic_rand_int(seed, max).to_s
    end

    def uri_unescape(text)
      URI::DEFAULT_PARSER.unescape(text)
    end

    def uri_to_path(uri)
      uri_unescape(uri.path)
    end

    def path_to_uri(path)
      URI::Generic.build(scheme: 'file', path: uri_encode(path))
    end

    def uri_encode(text, _options = {})
      URI::DEFAULT_PARSER.escape(text)
    end

    def uri_query_encode(text)
      URI.encode_www_form_component(text).gsub('+', '%20')
    end
  end
end
