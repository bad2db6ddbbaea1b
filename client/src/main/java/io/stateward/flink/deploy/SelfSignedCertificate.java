package io.stateward.flink.deploy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.HexFormat;
import javax.security.auth.x500.X500Principal;

/// Encodes a self-signed X.509 version 1 certificate (RFC 5280, section 4.1) for an EC key pair.
///
/// The JDK has no API for this, and `keytool` would add a JVM start-up to every job.
final class SelfSignedCertificate {
  private static final int INTEGER = 0x02;
  private static final int BIT_STRING = 0x03;
  private static final int UTC_TIME = 0x17;
  private static final int GENERALIZED_TIME = 0x18;
  private static final int SEQUENCE = 0x30;
  private static final String ECDSA_WITH_SHA256_OID = "06082a8648ce3d040302";

  private SelfSignedCertificate() {}

  /// The certificate is valid from 1970 and never expires, so no clock change can invalidate it.
  static Certificate create(KeyPair keys, X500Principal subject) throws GeneralSecurityException {
    byte[] algorithm = encodeElement(SEQUENCE, HexFormat.of().parseHex(ECDSA_WITH_SHA256_OID));
    byte[] validity =
        encodeElement(
            SEQUENCE,
            encodeElement(UTC_TIME, "700101000000Z".getBytes(StandardCharsets.US_ASCII)),
            encodeElement(GENERALIZED_TIME, "99991231235959Z".getBytes(StandardCharsets.US_ASCII)));
    byte[] body =
        encodeElement(
            SEQUENCE,
            encodeElement(INTEGER, BigInteger.ONE.toByteArray()),
            algorithm,
            subject.getEncoded(),
            validity,
            subject.getEncoded(),
            keys.getPublic().getEncoded());
    Signature signer = Signature.getInstance("SHA256withECDSA");
    signer.initSign(keys.getPrivate());
    signer.update(body);
    byte[] unusedBitCount = {0};
    byte[] certificate =
        encodeElement(
            SEQUENCE, body, algorithm, encodeElement(BIT_STRING, unusedBitCount, signer.sign()));
    return CertificateFactory.getInstance("X.509")
        .generateCertificate(new ByteArrayInputStream(certificate));
  }

  /// One DER element of less than 64 KiB, whose content is the concatenation of `parts`.
  private static byte[] encodeElement(int tag, byte[]... parts) {
    var content = new ByteArrayOutputStream();
    for (byte[] part : parts) {
      content.writeBytes(part);
    }
    var element = new ByteArrayOutputStream();
    element.write(tag);
    if (content.size() > 0xff) {
      element.write(0x82);
      element.write(content.size() >> 8);
    } else if (content.size() > 0x7f) {
      element.write(0x81);
    }
    element.write(content.size());
    element.writeBytes(content.toByteArray());
    return element.toByteArray();
  }
}
