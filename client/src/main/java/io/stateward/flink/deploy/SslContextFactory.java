package io.stateward.flink.deploy;

import io.stateward.flink.job.JobException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import javax.net.ssl.X509TrustManager;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.SecurityOptions;
import org.apache.flink.shaded.netty4.io.netty.handler.ssl.util.FingerprintTrustManagerFactory;
import org.jspecify.annotations.Nullable;

/// Creates the `SSLContext` for a REST endpoint from Flink's `security.ssl.rest.*` options.
final class SslContextFactory {
  private SslContextFactory() {}

  /// Whether `settings` enables TLS for REST endpoints.
  static boolean isEnabled(Configuration settings) {
    return SecurityOptions.isRestSSLEnabled(settings);
  }

  /// Returns a context that trusts the configured truststore, or else the JDK's default one. With
  /// mutual authentication enabled, it presents the keystore's certificate.
  static SSLContext createContext(Configuration settings) throws JobException {
    try {
      var trustFactory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trustFactory.init(loadKeyStore(settings, "truststore"));
      var delegate = (X509ExtendedTrustManager) trustFactory.getTrustManagers()[0];
      KeyManager[] keys = null;
      if (settings.get(SecurityOptions.SSL_REST_AUTHENTICATION_ENABLED)) {
        var factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        factory.init(
            loadKeyStore(settings, "keystore"),
            getSslOption(settings, "key-password").orElse("").toCharArray());
        keys = factory.getKeyManagers();
      }
      var verifier =
          new PinningTrustManager(
              delegate,
              // As in Flink, host name verification is off by default with a custom truststore.
              getSslOption(settings, "truststore").isEmpty()
                  || settings.get(SecurityOptions.SSL_REST_VERIFY_HOSTNAME),
              settings.getOptional(SecurityOptions.SSL_REST_CERT_FINGERPRINT));
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(keys, new TrustManager[] {verifier}, null);
      return context;
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw JobException.withRootCause("invalid security.ssl.rest settings", e);
    }
  }

  private static @Nullable KeyStore loadKeyStore(Configuration settings, String storeName)
      throws JobException, GeneralSecurityException {
    Optional<String> file = getSslOption(settings, storeName);
    if (file.isEmpty()) {
      return null;
    }
    KeyStore store =
        KeyStore.getInstance(
            getSslOption(settings, storeName + "-type").orElse(KeyStore.getDefaultType()));
    try (InputStream in = Files.newInputStream(Path.of(file.get()))) {
      store.load(in, getSslOption(settings, storeName + "-password").orElse("").toCharArray());
      return store;
    } catch (IOException e) {
      throw new JobException(
          "cannot read the %s %s: %s"
              .formatted(
                  storeName,
                  file.get(),
                  e instanceof NoSuchFileException ? "no such file" : e.getMessage()),
          e);
    }
  }

  private static Optional<String> getSslOption(Configuration settings, String name) {
    Map<String, String> values = settings.toMap();
    return Optional.ofNullable(
        values.getOrDefault("security.ssl.rest." + name, values.get("security.ssl." + name)));
  }

  /// Applies the JDK's certificate validation, optional host name verification, and Flink's
  /// certificate fingerprint pinning.
  private static final class PinningTrustManager extends X509ExtendedTrustManager {
    private final X509ExtendedTrustManager delegate;
    private final boolean verifiesHost;
    private final Optional<String> fingerprints;

    PinningTrustManager(
        X509ExtendedTrustManager delegate, boolean verifiesHost, Optional<String> fingerprints) {
      this.delegate = delegate;
      this.verifiesHost = verifiesHost;
      this.fingerprints = fingerprints;
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine)
        throws CertificateException {
      if (verifiesHost) {
        delegate.checkServerTrusted(chain, type, engine);
      }
      checkServerTrusted(chain, type);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket)
        throws CertificateException {
      if (verifiesHost) {
        delegate.checkServerTrusted(chain, type, socket);
      }
      checkServerTrusted(chain, type);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type)
        throws CertificateException {
      delegate.checkServerTrusted(chain, type);
      if (fingerprints.isPresent()) {
        var pinned =
            FingerprintTrustManagerFactory.builder("SHA1")
                .fingerprints(fingerprints.get().split(",", -1))
                .build();
        ((X509TrustManager) pinned.getTrustManagers()[0]).checkServerTrusted(chain, type);
      }
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine)
        throws CertificateException {
      delegate.checkClientTrusted(chain, type, engine);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket)
        throws CertificateException {
      delegate.checkClientTrusted(chain, type, socket);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type)
        throws CertificateException {
      delegate.checkClientTrusted(chain, type);
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
      return delegate.getAcceptedIssuers();
    }
  }
}
