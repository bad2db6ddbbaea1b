package io.stateward.savepoint.format;

import io.stateward.savepoint.header.State;
import io.stateward.savepoint.header.StateKind;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.type.StoredType;
import java.util.stream.Stream;

/// The layout of a keyed record's key: the key-group prefix, the key, the namespace and, for a map,
/// the map key. A timer has its timestamp before the key, and never has lengths.
///
/// If neither the key's serializer nor the namespace's has a fixed length, each of the two is
/// followed by its length, low byte first and without leading zeros.
public enum KeyLayout {
  WITHOUT_LENGTHS,
  WITH_LENGTHS,
  /// The layout depends on the `getLength()` of a custom serializer, which no snapshot records.
  /// Writers append the lengths, and readers skip them if they are present.
  UNKNOWN;

  /// Derives the layout from the key and namespace types of `state`. Call it once per state, not
  /// per record.
  public static KeyLayout of(State state) {
    StoredType key = state.keyType();
    StoredType namespace = state.namespaceType();
    if (state.kind() == StateKind.TIMERS
        || key == null
        || namespace == null
        || key.hasFixedLength()
        || namespace.hasFixedLength()) {
      return WITHOUT_LENGTHS;
    }
    boolean custom =
        Stream.of(key, namespace)
            .flatMap(StoredType::streamTypes)
            .anyMatch(StoredType.Custom.class::isInstance);
    return custom ? UNKNOWN : WITH_LENGTHS;
  }

  /// The length of the key-group prefix in an operator with this max parallelism.
  public static int getPrefixLength(int maxParallelism) {
    return maxParallelism > 128 ? 2 : 1;
  }

  public static void appendPrefix(GrowableByteArray out, int keyGroup, int prefixLength) {
    if (prefixLength == 2) {
      out.add(keyGroup >> Byte.SIZE);
    }
    out.add(keyGroup);
  }

  /// Returns the prefix of `keyGroup`, which sorts before all its keys. This method allocates.
  public static byte[] encodePrefix(int keyGroup, int prefixLength) {
    return prefixLength == 1
        ? new byte[] {(byte) keyGroup}
        : new byte[] {(byte) (keyGroup >> Byte.SIZE), (byte) keyGroup};
  }

  /// Returns the number of bytes between the key-group prefix and the key.
  public static int getKeyOffset(StateKind kind) {
    return kind == StateKind.TIMERS ? Long.BYTES : 0;
  }

  /// Appends the length suffix, if any, of a key or namespace of `length` bytes.
  public void appendLength(GrowableByteArray out, int length) {
    if (this != WITHOUT_LENGTHS) {
      int remainingBits = length;
      do {
        out.add(remainingBits);
        remainingBits >>>= Byte.SIZE;
      } while (remainingBits != 0);
    }
  }

  /// Validates and skips the length suffix of a key or namespace of `length` bytes. `in` must be
  /// backed by an array.
  ///
  /// @return false, without advancing `in`, if the layout is [#UNKNOWN] and the suffix is absent
  /// @throws io.stateward.savepoint.io.DamagedSnapshotException if a required length is wrong
  public boolean skipLength(ByteReader in, int length) {
    if (this == WITHOUT_LENGTHS) {
      return true;
    }
    long start = in.offset();
    int remainingBits = length;
    do {
      if (!in.hasRemaining() || in.readByte() != (byte) remainingBits) {
        in.rewind(start);
        if (this == UNKNOWN) {
          return false;
        }
        throw in.newCorruptionException(
            "key or namespace length mismatch: the stored length is not " + length + " bytes");
      }
      remainingBits >>>= Byte.SIZE;
    } while (remainingBits != 0);
    return true;
  }
}
