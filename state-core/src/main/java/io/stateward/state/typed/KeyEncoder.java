package io.stateward.state.typed;

import io.stateward.state.Bytes;
import io.stateward.state.Codec;
import java.util.Objects;

/// Encodes the keys of one state in one namespace: the key, then the namespace's length and name.
final class KeyEncoder<K> {
  static final String DEFAULT_NAMESPACE = "";

  private final Codec<K> codec;
  private final Bytes namespace = new Bytes();
  private final Bytes encoded = new Bytes();

  KeyEncoder(Codec<K> codec, String namespace) {
    this.codec = codec;
    Codec.STRING.write(namespace, this.namespace);
  }

  KeyEncoder<K> withNamespace(String otherNamespace) {
    return new KeyEncoder<>(codec, otherNamespace);
  }

  /// Valid until the next call.
  Bytes encode(K key) {
    encoded.clear();
    codec.write(Objects.requireNonNull(key, "A key cannot be null"), encoded);
    encoded.put(namespace);
    return encoded;
  }
}
