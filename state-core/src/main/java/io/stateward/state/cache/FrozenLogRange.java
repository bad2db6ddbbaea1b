package io.stateward.state.cache;

import static io.stateward.state.cache.LogEntry.DIRTY;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.function.Consumer;

/// A frozen range of the log, `[from, to)`, which the writer thread reads without a lock.
///
/// It sorts its dirty entries by four key bytes at a time. Each entry is encoded as one `long`,
/// with those bytes in the high bits and its offset in the low bits, and entries with equal bytes
/// are sorted again in the next pass. So each pass sorts primitives and reads each key once,
/// whereas a comparison sort would dereference two pointers for each comparison.
record FrozenLogRange(PageTable pages, long from, long to) {
  private static final int OFFSET_BITS = 29;
  private static final long OFFSET_MASK = (1L << OFFSET_BITS) - 1;

  /// The bits between the key bytes and the offset hold the remaining key length. This value means
  /// more than four bytes.
  private static final int LENGTH_OVER_FOUR = Integer.BYTES + 1;

  /// Entries `[from, to)` of the array, whose keys are the same up to `depth`.
  private record Run(int from, int to, int depth) {}

  /// Passes the latest dirty entry of each key to `action`, ordered by table and then by key.
  void forEachDirty(Consumer<LogEntry> action) {
    long[] order = new long[256];
    int count = 0;
    for (long address = from; address < to; ) {
      LogEntry entry = pages.getEntry(address);
      if (entry.hasFlag(DIRTY)) {
        if (count == order.length) {
          order = Arrays.copyOf(order, 2 * count);
        }
        // The first pass sorts by table and by the key's first byte, which on Flink is its key
        // group.
        long top = (long) entry.getTableId() << Byte.SIZE | entry.getKeyWord(0) >>> 56;
        order[count++] = (top << 3 | LENGTH_OVER_FOUR) << OFFSET_BITS | (address - from) >>> 3;
      }
      address += entry.getSize();
    }
    Deque<Run> runs = new ArrayDeque<>();
    sortAndSplit(order, new Run(0, count, -Integer.BYTES), runs);
    while (!runs.isEmpty()) {
      Run run = runs.pop();
      if (run.depth() == Integer.MAX_VALUE) {
        action.accept(getEntry(order[run.to() - 1]));
        continue;
      }
      for (int i = run.from(); i < run.to(); i++) {
        LogEntry entry = getEntry(order[i]);
        long remainingLength = Math.min(entry.getKeyLength() - run.depth(), LENGTH_OVER_FOUR);
        long word = entry.getKeyWord(run.depth()) >>> Integer.SIZE << 3 | remainingLength;
        order[i] = (word << OFFSET_BITS | (order[i] & OFFSET_MASK)) ^ Long.MIN_VALUE;
      }
      sortAndSplit(order, run, runs);
    }
  }

  /// Sorts `run` and pushes its ranges of equal words, so that the smallest is popped first. A
  /// range with a single key, whose last entry is the latest, has the depth `Integer.MAX_VALUE`.
  private static void sortAndSplit(long[] order, Run run, Deque<Run> runs) {
    Arrays.sort(order, run.from(), run.to());
    for (int end = run.to(); end > run.from(); ) {
      long word = order[end - 1] >>> OFFSET_BITS;
      int start = end - 1;
      while (start > run.from() && order[start - 1] >>> OFFSET_BITS == word) {
        start--;
      }
      boolean oneKey = end - start == 1 || (word & 7) < LENGTH_OVER_FOUR;
      runs.push(new Run(start, end, oneKey ? Integer.MAX_VALUE : run.depth() + Integer.BYTES));
      end = start;
    }
  }

  private LogEntry getEntry(long packed) {
    return pages.getEntry(from + ((packed & OFFSET_MASK) << 3));
  }
}
