package io.stateward.savepoint.value;

import java.util.Arrays;
import java.util.Base64;

/// Bytes that could not be decoded.
///
/// @param what the serializer or class that wrote them
/// @param base64 the bytes
public record Undecoded(String what, String base64) {
  public static Undecoded of(String what, byte[] bytes, int from, int length) {
    return new Undecoded(
        what, Base64.getEncoder().encodeToString(Arrays.copyOfRange(bytes, from, from + length)));
  }

  public byte[] bytes() {
    return Base64.getDecoder().decode(base64);
  }
}
