package io.stateward.state.memory;

import io.stateward.state.Bytes;
import java.util.concurrent.ThreadLocalRandom;

/// The 64-bit hash of a table's key.
public final class KeyHasher {
  private static final long MULTIPLIER = 0x9E3779B97F4A7C15L;

  /// Keys are often untrusted input. A random seed prevents hash flooding.
  private static final long SEED = ThreadLocalRandom.current().nextLong();

  private KeyHasher() {}

  public static long of(int table, Bytes key) {
    long state = mix(SEED ^ ((long) table << Integer.SIZE | key.length()));
    long tailBytes = 0;
    if (key.length() < Long.BYTES) {
      for (int offset = key.start(); offset < key.end(); offset++) {
        tailBytes = tailBytes << Byte.SIZE | Byte.toUnsignedLong(key.array()[offset]);
      }
    } else {
      for (int offset = key.start(); offset < key.end() - Long.BYTES; offset += Long.BYTES) {
        state = mix(state ^ key.longAt(offset));
      }
      tailBytes = key.longAt(key.end() - Long.BYTES);
    }
    return mix(mix(state ^ tailBytes));
  }

  private static long mix(long value) {
    return Math.unsignedMultiplyHigh(value, MULTIPLIER) ^ value * MULTIPLIER;
  }
}
