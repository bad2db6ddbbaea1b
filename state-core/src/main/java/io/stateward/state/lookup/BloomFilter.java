package io.stateward.state.lookup;

import io.stateward.state.memory.NativeLongArray;

/// A blocked Bloom filter of 64-bit hashes in native memory: all bits of a hash are in one word.
final class BloomFilter {
  private static final int BITS_SET_PER_KEY = 4;

  /// The size of a new filter is a multiple of this many words, so that [#fold] can divide it.
  private static final int MAX_FOLD_FACTOR = 64;

  private final NativeLongArray words;

  private BloomFilter(int wordCount) {
    words = new NativeLongArray(wordCount);
  }

  /// Creates a filter of `bytes` bytes, rounded up to a multiple of 512.
  static BloomFilter create(long bytes) {
    return new BloomFilter(
        Math.toIntExact(Math.ceilDiv(bytes, MAX_FOLD_FACTOR * Long.BYTES)) * MAX_FOLD_FACTOR);
  }

  long getSizeBytes() {
    return words.getSizeBytes();
  }

  boolean mightContain(long hash) {
    return (~words.get(getWordIndex(hash)) & getBitMask(hash)) == 0;
  }

  /// Adds the first `count` hashes. One loop over them overlaps their cache misses.
  void addAll(long[] hashes, int count) {
    for (int i = 0; i < count; i++) {
      int index = getWordIndex(hashes[i]);
      words.set(index, words.get(index) | getBitMask(hashes[i]));
    }
  }

  /// Returns an equivalent filter of at least `minBytes`, by merging adjacent words. This filter
  /// must not be used afterwards.
  BloomFilter fold(long minBytes) {
    int factor =
        Integer.highestOneBit(Math.clamp(getSizeBytes() / (minBytes + 1), 1, MAX_FOLD_FACTOR));
    if (factor == 1) {
      return this;
    }
    int wordCount = words.length();
    BloomFilter folded = new BloomFilter(wordCount / factor);
    for (int index = 0; index < wordCount; index++) {
      long merged = folded.words.get(index / factor) | words.get(index);
      folded.words.set(index / factor, merged);
    }
    free();
    return folded;
  }

  void free() {
    words.free();
  }

  private int getWordIndex(long hash) {
    return (int) (((hash >>> Integer.SIZE) * words.length()) >>> Integer.SIZE);
  }

  /// The high bits of `hash` select the word, and the low bits select the bits within it.
  private static long getBitMask(long hash) {
    long bits = 0;
    for (int i = 0; i < BITS_SET_PER_KEY; i++) {
      bits |= 1L << (hash >>> (6 * i));
    }
    return bits;
  }
}
