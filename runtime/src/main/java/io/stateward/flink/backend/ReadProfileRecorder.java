package io.stateward.flink.backend;

import io.stateward.reads.KeySample;
import io.stateward.reads.ReadProfile;
import io.stateward.state.Bytes;
import io.stateward.state.Clock;
import io.stateward.state.store.AccessObserver;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.jspecify.annotations.Nullable;

/// Records the accesses to one state in its [ReadProfile].
final class ReadProfileRecorder implements AccessObserver {
  private static final long MULTIPLIER = 0x9e3779b97f4a7c15L;
  private static final long FACTOR_MASK = 0xc2b2ae3d27d4eb4fL;

  private final ReadProfile profile;
  private final Clock clock;
  private final int keyGroupBytes;

  ReadProfileRecorder(ReadProfile profile, Clock clock) {
    this.profile = profile;
    this.clock = clock;
    this.keyGroupBytes =
        CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix(
            profile.getScope().keyGroupCount());
  }

  @Override
  public void onRead(@Nullable Bytes key, long writeTime, long now) {
    profile.recordRead(now - writeTime);
    if (key != null) {
      long hash = hashKey(key);
      if (profile.isSampled(hash)) {
        profile.recordSampledRead(hash, readKeyGroup(key), writeTime, now);
      }
    }
  }

  @Override
  public void onAbsence(Bytes key) {
    long hash = hashKey(key);
    if (profile.isSampled(hash)) {
      profile.recordSampledAbsence(hash, clock.millis());
    }
  }

  @Override
  public void onScan() {
    profile.recordScan();
  }

  @Override
  public void onWrite(Bytes key, long now) {
    long hash = hashKey(key);
    if (profile.isSampled(hash)) {
      profile.recordSampledWrite(hash, readKeyGroup(key), now);
    }
  }

  @Override
  public void onRemove(Bytes key) {
    long hash = hashKey(key);
    if (profile.isSampled(hash)) {
      profile.recordSampledRemoval(hash);
    }
  }

  private int readKeyGroup(Bytes key) {
    int first = Byte.toUnsignedInt(key.array()[key.start()]);
    return keyGroupBytes == 1
        ? first
        : first << Byte.SIZE | Byte.toUnsignedInt(key.array()[key.start() + 1]);
  }

  /// Part of the stored format, unlike the cache's hash, which has a random seed. It runs at every
  /// access, so a key of up to 16 bytes takes only two dependent multiplications.
  private static long hashKey(Bytes key) {
    long hash = MULTIPLIER + key.length();
    long head = 0;
    long tail = 0;
    if (key.length() < Long.BYTES) {
      for (int index = key.start(); index < key.end(); index++) {
        tail = tail << Byte.SIZE | Byte.toUnsignedInt(key.array()[index]);
      }
    } else {
      int index = key.start();
      for (; key.end() - index > 2 * Long.BYTES; index += 2 * Long.BYTES) {
        hash = mix(hash ^ key.longAt(index), key.longAt(index + Long.BYTES));
      }
      head = key.longAt(Math.min(index, key.end() - Long.BYTES));
      tail = key.longAt(key.end() - Long.BYTES);
    }
    return (mix(hash ^ head, tail) * MULTIPLIER) >>> (Long.SIZE - KeySample.HASH_BITS);
  }

  private static long mix(long first, long second) {
    long factor = second ^ FACTOR_MASK;
    return (first * factor) ^ Math.unsignedMultiplyHigh(first, factor);
  }
}
