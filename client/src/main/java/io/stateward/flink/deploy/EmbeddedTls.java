package io.stateward.flink.deploy;

import io.stateward.flink.job.JobException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.spec.ECGenParameterSpec;
import java.util.List;
import javax.security.auth.x500.X500Principal;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.SecurityOptions;

/// Mutual TLS for the REST endpoint and the blob server of an embedded Flink.
///
/// Each cluster has one key pair, which its servers and its clients both present, and which is the
/// only one that they trust. Read permission on the key store is therefore permission to connect.
final class EmbeddedTls {
  /// Flink loads the store for each blob connection, and PKCS #12 would derive keys every time.
  private static final String STORE_TYPE = "JKS";

  /// The format requires a password. The file's permissions are what protects the key.
  private static final String PASSWORD = "stateward";

  private EmbeddedTls() {}

  /// Returns a serialized key store with a new key pair.
  static byte[] generateKeyStore() throws IOException {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(new ECGenParameterSpec("secp256r1"));
      KeyPair keys = generator.generateKeyPair();
      Certificate[] chain = {
        SelfSignedCertificate.create(keys, new X500Principal("CN=Stateward embedded Flink"))
      };
      KeyStore store = KeyStore.getInstance(STORE_TYPE);
      store.load(null, null);
      store.setKeyEntry("flink", keys.getPrivate(), PASSWORD.toCharArray(), chain);
      var content = new ByteArrayOutputStream();
      store.store(content, PASSWORD.toCharArray());
      return content.toByteArray();
    } catch (GeneralSecurityException e) {
      throw JobException.withRootCause("cannot generate a TLS key for the embedded Flink", e);
    }
  }

  /// The settings with which a server or a client uses the key store in `keyStoreFile`.
  static Configuration createSettings(Path keyStoreFile) {
    var settings = new Configuration();
    settings.set(SecurityOptions.SSL_ALGORITHMS, "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256");
    settings.set(SecurityOptions.SSL_REST_AUTHENTICATION_ENABLED, true);
    for (String prefix : List.of("security.ssl.rest.", "security.ssl.internal.")) {
      settings.setString(prefix + "enabled", "true");
      settings.setString(prefix + "key-password", PASSWORD);
      for (String store : List.of(prefix + "keystore", prefix + "truststore")) {
        settings.setString(store, keyStoreFile.toString());
        settings.setString(store + "-type", STORE_TYPE);
        settings.setString(store + "-password", PASSWORD);
      }
    }
    return settings;
  }
}
