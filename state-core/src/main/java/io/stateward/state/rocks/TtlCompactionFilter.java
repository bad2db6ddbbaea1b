package io.stateward.state.rocks;

import static io.stateward.state.rocks.RocksCApi.MEMORY;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.stateward.state.StateException;
import io.stateward.state.table.ExpiredPrefixFinder;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.rocksdb.AbstractCompactionFilter;
import org.rocksdb.Slice;

/// A RocksDB compaction filter that delegates to a [ExpiredPrefixFinder].
///
/// rocksdbjni has no callback for this, but the filter of the [RocksCApi] is a subclass of the C++
/// class that the Java wrapper expects. All filters share three upcall stubs; the C API's `state`
/// pointer holds the filter's id.
///
/// The filter receives complete values, never merge operands. A list's appended parts expire after
/// a compaction has merged them.
final class TtlCompactionFilter extends AbstractCompactionFilter<Slice> {
  private static final System.Logger LOG = System.getLogger(TtlCompactionFilter.class.getName());
  private static final Map<Long, ExpiredPrefixFinder> RECLAIMERS = new ConcurrentHashMap<>();
  private static final AtomicLong LAST_ID = new AtomicLong();

  private static final MemorySegment NAME = Arena.global().allocateFrom("stateward.expiry");

  private static final MemorySegment ON_DESTROY =
      createUpcall("onDestroy", FunctionDescriptor.ofVoid(JAVA_LONG));
  private static final MemorySegment ON_NAME =
      createUpcall("onName", FunctionDescriptor.of(JAVA_LONG, JAVA_LONG));
  private static final MemorySegment ON_ROW =
      createUpcall(
          "onRow",
          FunctionDescriptor.of(
              JAVA_BYTE, JAVA_LONG, JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG,
              JAVA_LONG, JAVA_LONG));

  private final long filterId;

  private TtlCompactionFilter(long filterId) {
    super(allocateNativeFilter(filterId));
    this.filterId = filterId;
  }

  /// Creates a filter that retains every row until [#setReclaimer] is called.
  static TtlCompactionFilter create() {
    NativeExitHandler.registerFilter();
    return new TtlCompactionFilter(LAST_ID.incrementAndGet());
  }

  void setReclaimer(@Nullable ExpiredPrefixFinder reclaimer) {
    if (reclaimer == null) {
      RECLAIMERS.remove(filterId);
    } else {
      RECLAIMERS.put(filterId, reclaimer);
    }
  }

  private static long allocateNativeFilter(long filterId) {
    MethodHandle create =
        RocksCApi.createDowncall(
            "rocksdb_compactionfilter_create",
            FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, ADDRESS, ADDRESS, ADDRESS));
    try {
      return (long) create.invokeExact(filterId, ON_DESTROY, ON_ROW, ON_NAME);
    } catch (Throwable e) {
      throw new StateException("Could not create a compaction filter", e);
    }
  }

  private static MemorySegment createUpcall(String name, FunctionDescriptor signature) {
    try {
      MethodHandle target =
          MethodHandles.lookup()
              .findStatic(TtlCompactionFilter.class, name, signature.toMethodType());
      return Linker.nativeLinker().upcallStub(target, signature, Arena.global());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(name, e);
    }
  }

  /// Returns 1 to drop the row. An exception that escapes an upcall would crash the JVM.
  static byte onRow(
      long filterId,
      int unusedLevel,
      long unusedKey,
      long unusedKeyLength,
      long value,
      long valueLength,
      long newValue,
      long newValueLength,
      long valueChanged) {
    try {
      NativeExitHandler.registerCurrentThread();
      ExpiredPrefixFinder reclaimer = RECLAIMERS.get(filterId);
      int expired =
          reclaimer == null
              ? 0
              : reclaimer.getExpiredPrefixLength(MEMORY.asSlice(value, valueLength));
      if (expired > 0) {
        // RocksDB copies the new value and does not free it, so it can point into the old one.
        MEMORY.set(JAVA_LONG, newValue, value + expired);
        MEMORY.set(JAVA_LONG, newValueLength, valueLength - expired);
        MEMORY.set(JAVA_BYTE, valueChanged, (byte) 1);
      }
      return (byte) (expired == ExpiredPrefixFinder.ENTIRE_ROW ? 1 : 0);
    } catch (Throwable e) {
      LOG.log(
          System.Logger.Level.WARNING, "The TTL compaction filter failed, and retained the row", e);
      return 0;
    }
  }

  static long onName(long unusedFilterId) {
    return NAME.address();
  }

  static void onDestroy(long filterId) {
    RECLAIMERS.remove(filterId);
    NativeExitHandler.unregisterFilter();
  }
}
