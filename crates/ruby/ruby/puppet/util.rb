# frozen_string_literal: true

module Puppet
  # Helpers for paths, the environment and repeatable random numbers.
  module Util
    {
      Checksums: 'checksums', Errors: 'errors', Execution: 'execution', Feature: 'feature', Json: 'json',
      Diff: 'diff', FileParsing: 'fileparsing', FileType: 'filetype', IniConfig: 'inifile', SUIDManager: 'suidmanager',
      Package: 'package', Platform: 'platform', RetryAction: 'retry_action', Warnings: 'warnings', Yaml: 'yaml'
    }.each { |constant, file| autoload constant, "puppet/util/#{file}" }

    WINDOWS_ROOT = %r{\A([A-Za-z]:[\\/]|[\\/]{2}[^\\/]+[\\/][^\\/]+)}

    module_function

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

    def get_env(name, _mode = nil) = ENV.fetch(name, nil)
    def set_env(name, value = nil, _mode = nil) = ENV.store(name, value)
    def symbolizehash(hash) = hash.transform_keys { |key| key.respond_to?(:intern) ? key.intern : key }
    def deterministic_rand_int(seed, max) = Random.new(seed).rand(max)
    def deterministic_rand(seed, max) = deterministic_rand_int(seed, max).to_s
    def uri_unescape(text) = URI::DEFAULT_PARSER.unescape(text)
    def uri_to_path(uri) = uri_unescape(uri.path)
    def path_to_uri(path) = URI::Generic.build(scheme: 'file', path: uri_encode(path))
    def uri_encode(text, _options = {}) = URI::DEFAULT_PARSER.escape(text)
    def uri_query_encode(text) = URI.encode_www_form_component(text).gsub('+', '%20')
  end
end
