package io.stateward.savepoint.rewrite;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;

/// A stable sort of ranges of one array, by their unsigned bytes.
///
/// It skips the prefix that all strings share, copies the next 8 bytes of each into a `long`, and
/// radix-sorts those, omitting each byte in which none differ. Strings with equal words are sorted
/// in the same way by their later bytes. A merge sort takes small ranges, and bounds the recursion.
final class ByteStringSorter {
  private static final int MIN_RADIX_COUNT = 48;
  private static final int MAX_RADIX_LEVELS = 8;
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  private final int[] bucketEnds = new int[256];
  private byte[] bytes = new byte[0];

  // Each string has its offset in the upper 32 bits, and its length in the lower 32.
  private long[] strings = new long[1024];
  private long[] words = new long[0];
  private long[] spareStrings = new long[0];
  private long[] spareWords = new long[0];
  private int stringCount;

  /// The ranks of the strings that no word has told apart from their neighbours.
  private final BitSet comparedRanks = new BitSet();

  void clear() {
    stringCount = 0;
  }

  int getStringCount() {
    return stringCount;
  }

  void addString(int offset, int length) {
    if (stringCount == strings.length) {
      strings = Arrays.copyOf(strings, 2 * stringCount);
    }
    strings[stringCount++] = (long) offset << 32 | length;
  }

  /// Returns the offset of the string that is at `rank` in the current order.
  int getOffset(int rank) {
    return toOffset(strings[rank]);
  }

  /// Whether the string at `rank` may equal another, after [#sortStrings].
  boolean mayHaveDuplicate(int rank) {
    return comparedRanks.get(rank);
  }

  /// @param content the array that the strings are ranges of
  void sortStrings(byte[] content) {
    bytes = content;
    if (words.length < stringCount) {
      int capacity = stringCount + stringCount / 8;
      words = new long[capacity];
      spareWords = new long[capacity];
      spareStrings = new long[capacity];
    }
    comparedRanks.clear();
    sortRange(0, stringCount, 0, 0);
  }

  /// @param depth the number of leading bytes that are equal, if short strings are padded with
  ///   zeros
  private void sortRange(int from, int to, int depth, int level) {
    boolean usesRadixSort = to - from >= MIN_RADIX_COUNT && level < MAX_RADIX_LEVELS;
    int wordDepth = usesRadixSort ? findFirstDifference(from, to, depth) : -1;
    if (wordDepth < 0) {
      comparedRanks.set(from, to);
      mergeSortRange(from, to);
      return;
    }
    sortByWords(from, to, loadWords(from, to, wordDepth));
    for (int start = from; start < to; ) {
      start = findEqualWords(start, to);
      int end = start + 1;
      while (end < to && words[end] == words[start]) {
        end++;
      }
      if (end - start > 1) {
        sortRange(start, end, wordDepth + Long.BYTES, level + 1);
      }
      start = end;
    }
  }

  /// Returns the index of the first word that equals its successor, or `to`.
  private int findEqualWords(int from, int to) {
    for (int i = from; i < to - 1; i++) {
      if (words[i] == words[i + 1]) {
        return i;
      }
    }
    return to;
  }

  /// Returns the first depth at which the padded strings differ, or -1 if there is none.
  private int findFirstDifference(int from, int to, int depth) {
    int result = Integer.MAX_VALUE;
    for (int i = from + 1; i < to && result > depth; i++) {
      result = findDifference(strings[from], strings[i], depth, result);
    }
    return result == Integer.MAX_VALUE ? -1 : result;
  }

  /// Returns the first depth below `limit` at which the padded strings differ, or else `limit`.
  private int findDifference(long first, long second, int depth, int limit) {
    int end = Math.min(limit, Math.max((int) first, (int) second));
    for (int wordDepth = depth; wordDepth < end; wordDepth += Long.BYTES) {
      long difference = readWord(first, wordDepth) ^ readWord(second, wordDepth);
      if (difference != 0) {
        return Math.min(limit, wordDepth + Long.numberOfLeadingZeros(difference) / Byte.SIZE);
      }
    }
    return limit;
  }

  /// Returns the bits in which the words differ.
  private long loadWords(int from, int to, int depth) {
    long firstWord = readWord(strings[from], depth);
    long differingBits = 0;
    for (int i = from; i < to; i++) {
      words[i] = readWord(strings[i], depth);
      differingBits |= words[i] ^ firstWord;
    }
    return differingBits;
  }

  /// Returns 8 bytes of `string`, padded with zeros.
  private long readWord(long string, int depth) {
    int count = (int) string - depth;
    if (count <= 0) {
      return 0;
    }
    int index = toOffset(string) + depth;
    long word =
        index <= bytes.length - Long.BYTES
            ? (long) LONG.get(bytes, index)
            : (long) LONG.get(Arrays.copyOfRange(bytes, index, index + Long.BYTES), 0);
    return count >= Long.BYTES ? word : word & ~(-1L >>> (Byte.SIZE * count));
  }

  private void sortByWords(int from, int to, long differingBits) {
    boolean isInSpare = false;
    for (int shift = 0; shift < Long.SIZE; shift += Byte.SIZE) {
      if ((differingBits >>> shift & 0xff) != 0) {
        countBuckets(isInSpare ? spareWords : words, from, to, shift);
        if (isInSpare) {
          scatterStrings(spareWords, spareStrings, words, strings, from, to, shift);
        } else {
          scatterStrings(words, strings, spareWords, spareStrings, from, to, shift);
        }
        isInSpare = !isInSpare;
      }
    }
    if (isInSpare) {
      System.arraycopy(spareWords, from, words, from, to - from);
      System.arraycopy(spareStrings, from, strings, from, to - from);
    }
  }

  private void countBuckets(long[] sourceWords, int from, int to, int shift) {
    Arrays.fill(bucketEnds, 0);
    for (int i = from; i < to; i++) {
      bucketEnds[(int) (sourceWords[i] >>> shift) & 0xff]++;
    }
    for (int bucket = 0, end = from; bucket < bucketEnds.length; bucket++) {
      end += bucketEnds[bucket];
      bucketEnds[bucket] = end;
    }
  }

  private void scatterStrings(
      long[] sourceWords,
      long[] sourceStrings,
      long[] targetWords,
      long[] targetStrings,
      int from,
      int to,
      int shift) {
    for (int i = to - 1; i >= from; i--) {
      int target = --bucketEnds[(int) (sourceWords[i] >>> shift) & 0xff];
      targetWords[target] = sourceWords[i];
      targetStrings[target] = sourceStrings[i];
    }
  }

  /// Takes linear time on ordered strings, and so on equal ones.
  private void mergeSortRange(int from, int to) {
    if (to - from < 2) {
      return;
    }
    int middle = (from + to) >>> 1;
    mergeSortRange(from, middle);
    mergeSortRange(middle, to);
    if (compareStrings(strings[middle - 1], strings[middle]) <= 0) {
      return;
    }
    System.arraycopy(strings, from, spareStrings, from, middle - from);
    int left = from;
    int right = middle;
    for (int next = from; left < middle; next++) {
      strings[next] =
          right == to || compareStrings(spareStrings[left], strings[right]) <= 0
              ? spareStrings[left++]
              : strings[right++];
    }
  }

  private int compareStrings(long first, long second) {
    return Arrays.compareUnsigned(
        bytes,
        toOffset(first),
        toOffset(first) + (int) first,
        bytes,
        toOffset(second),
        toOffset(second) + (int) second);
  }

  private static int toOffset(long string) {
    return (int) (string >>> 32);
  }
}
