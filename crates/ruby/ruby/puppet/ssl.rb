# frozen_string_literal: true

require 'openssl'

module Puppet
  # What a connection trusts and the certificate that it shows.
  module SSL
    class SSLError < Error; end

    SSLContext = Struct.new(:store, :cacerts, :crls, :private_key, :client_cert, :verify_peer, keyword_init: true) do
      alias_method :[], :public_send
    end

    # Makes contexts from the node's own files.
    class SSLProvider
      CERTIFICATE = /-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----/m.freeze
      REVOCATION_LIST = /-----BEGIN X509 CRL-----.+?-----END X509 CRL-----/m.freeze

      def self.enrolled?
        %i[localcacert hostcert hostprivkey].all? { |name| File.readable?(Puppet[name].to_s) }
      end

      def create_insecure_context
        SSLContext.new(store: OpenSSL::X509::Store.new, verify_peer: false)
      end

      def create_root_context(cacerts:, crls: [], revocation: Puppet[:certificate_revocation])
        store = OpenSSL::X509::Store.new
        cacerts.each { |certificate| store.add_cert(certificate) }
        crls.each { |list| store.add_crl(list) }
        store.flags = revocation_flags(revocation.to_s)
        SSLContext.new(store: store, cacerts: cacerts, crls: crls, verify_peer: true)
      end

      # Also the machine's authorities, and those of `ssl_trust_store`. Nothing lists what they revoke.
      def create_system_context(cacerts: authorities, path: Puppet[:ssl_trust_store], include_client_cert: false)
        context = create_root_context(cacerts: cacerts, revocation: false)
        context.store.set_default_paths
        context.store.add_file(path) if path && File.size?(path)
        include_client_cert && self.class.enrolled? ? identified(context) : context
      end

      # The node's certificate, and the authority of its server.
      def load_context(revocation: Puppet[:certificate_revocation], include_system_store: false, **)
        raise SSLError, "this node has no certificate in #{Puppet[:hostcert]}" unless self.class.enrolled?
        return create_system_context(include_client_cert: true) if include_system_store

        crls = blocks(:hostcrl, REVOCATION_LIST).map { |text| OpenSSL::X509::CRL.new(text) }
        identified(create_root_context(cacerts: authorities, crls: crls, revocation: revocation))
      end

      private

      def authorities
        blocks(:localcacert, CERTIFICATE).map { |text| OpenSSL::X509::Certificate.new(text) }
      end

      def blocks(setting, pattern)
        File.readable?(Puppet[setting].to_s) ? File.read(Puppet[setting]).scan(pattern) : []
      end

      def identified(context)
        context.client_cert = OpenSSL::X509::Certificate.new(File.read(Puppet[:hostcert]))
        context.private_key = OpenSSL::PKey.read(File.read(Puppet[:hostprivkey]))
        context
      end

      def revocation_flags(revocation)
        return 0 if ['false', ''].include?(revocation)

        OpenSSL::X509::V_FLAG_CRL_CHECK | (revocation == 'leaf' ? 0 : OpenSSL::X509::V_FLAG_CRL_CHECK_ALL)
      end
    end
  end
end
