package io.stateward.benchmarks.backend;

import java.util.SplittableRandom;
import org.apache.flink.table.data.StringData;

/// Random lowercase text. It is a slice of one array, so that generating it costs little, and the
/// array is too large for block compression to find repetitions.
final class RandomText {
  private static final byte[] LETTERS = new byte[1 << 20];

  static {
    SplittableRandom random = new SplittableRandom(0);
    for (int i = 0; i < LETTERS.length; i++) {
      LETTERS[i] = (byte) random.nextInt('a', 'z' + 1);
    }
  }

  private RandomText() {}

  static StringData generate(SplittableRandom random, int length) {
    return StringData.fromBytes(LETTERS, random.nextInt(LETTERS.length - length), length);
  }
}
