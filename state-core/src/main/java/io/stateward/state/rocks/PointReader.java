package io.stateward.state.rocks;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.stateward.state.Bytes;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.ref.Reference;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;

/// Reads rows of one column family by key, through the [RocksCApi]. JNI allocates for each key, and
/// reads a value twice if it is longer than expected.
///
/// Not thread-safe. Valid while the column family is open.
final class PointReader {
  private static final MethodHandle GET =
      RocksCApi.createDowncall(
          "rocksdb_get_pinned_cf",
          FunctionDescriptor.of(
              JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));
  private static final MethodHandle VALUE =
      RocksCApi.createGetterDowncall("rocksdb_pinnableslice_value");
  private static final MethodHandle RELEASE =
      RocksCApi.createDowncall(
          "rocksdb_pinnableslice_destroy", FunctionDescriptor.ofVoid(JAVA_LONG));

  private static final int KEY_BUFFER_BYTES = 1024;

  private final MemorySegment database;
  private final MemorySegment columnFamily;
  private final MemorySegment keyBuffer = Arena.ofAuto().allocate(KEY_BUFFER_BYTES);
  private final MemorySegment length = Arena.ofAuto().allocate(JAVA_LONG);
  private final NativeStatus status = new NativeStatus();

  PointReader(RocksDB database, ColumnFamilyHandle family) {
    this.database = RocksCApi.wrapHandle(database);
    this.columnFamily = RocksCApi.wrapHandle(family);
  }

  /// Appends the row's value to `value`, and returns whether there is a row.
  boolean read(ReadOptions options, Bytes key, Bytes value) throws RocksDBException {
    if (key.length() <= KEY_BUFFER_BYTES) {
      return read(options, key, keyBuffer, value);
    }
    try (Arena arena = Arena.ofConfined()) {
      return read(options, key, arena.allocate(key.length()), value);
    }
  }

  private boolean read(ReadOptions options, Bytes key, MemorySegment copy, Bytes value)
      throws RocksDBException {
    MemorySegment.copy(key.array(), key.start(), copy, JAVA_BYTE, 0, key.length());
    long row;
    try {
      // `rocksdb_readoptions_t` starts with the C++ options, and a read uses nothing after them.
      row =
          (long)
              GET.invokeExact(
                  database.address(),
                  options.getNativeHandle(),
                  columnFamily.address(),
                  copy.address(),
                  (long) key.length(),
                  status.getAddress());
      if (row != 0) {
        try {
          long from = (long) VALUE.invokeExact(row, length.address());
          int bytes = Math.toIntExact(length.get(JAVA_LONG, 0));
          int offset = value.extend(bytes);
          MemorySegment.copy(RocksCApi.MEMORY, JAVA_BYTE, from, value.array(), offset, bytes);
        } finally {
          RELEASE.invokeExact(row);
        }
      }
    } catch (Throwable e) {
      throw RocksCApi.toUncheckedException(e);
    } finally {
      Reference.reachabilityFence(this);
    }
    status.throwIfError();
    return row != 0;
  }
}
