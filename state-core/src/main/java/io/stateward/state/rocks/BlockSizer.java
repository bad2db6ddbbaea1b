package io.stateward.state.rocks;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.invoke.MethodHandle;
import java.lang.ref.Reference;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;

/// Chooses the size of one table's data blocks from the size of its rows.
///
/// A cache miss decompresses a whole block, in a time proportional to its row count, whereas the
/// compression ratio depends on having enough rows. With the sizes chosen here, LZ4 yields smaller
/// files than the 4 KiB Snappy blocks of Flink's backend, and decompresses faster.
final class BlockSizer {
  static final int MAX_BLOCK_BYTES = 6 << 10;

  private static final int MIN_BLOCK_BYTES = 2 << 10;
  private static final int ROWS_PER_BLOCK = 80;

  /// Each change rewrites RocksDB's options file, so small flushes cause none.
  private static final int MIN_SAMPLED_ROWS = 20_000;

  /// Java's binding cannot express an option of the table format.
  private static final MethodHandle SET_OPTIONS =
      RocksCApi.createDowncall(
          "rocksdb_set_options_cf",
          FunctionDescriptor.ofVoid(ADDRESS, ADDRESS, JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG));

  private final RocksDB db;
  private final ColumnFamilyHandle family;
  private int blockBytes = MAX_BLOCK_BYTES;

  BlockSizer(RocksDB db, ColumnFamilyHandle family) {
    this.db = db;
    this.family = family;
  }

  int getBlockBytes() {
    return blockBytes;
  }

  /// Adapts the size to a flush whose keys and values have `rowBytes` in total.
  void recordFlush(long rowCount, long rowBytes) {
    if (rowCount >= MIN_SAMPLED_ROWS) {
      int size = Math.clamp(ROWS_PER_BLOCK * rowBytes / rowCount, MIN_BLOCK_BYTES, MAX_BLOCK_BYTES);
      if (Math.abs(size - blockBytes) > blockBytes / 4) {
        blockBytes = size;
        configureCompactions();
      }
    }
  }

  private void configureCompactions() {
    NativeStatus status = new NativeStatus();
    try (Arena arena = Arena.ofConfined()) {
      SET_OPTIONS.invokeExact(
          RocksCApi.wrapHandle(db),
          RocksCApi.wrapHandle(family),
          1,
          arena.allocateFrom(ADDRESS, arena.allocateFrom("block_based_table_factory")),
          arena.allocateFrom(ADDRESS, arena.allocateFrom("{block_size=" + blockBytes + ";}")),
          status.getAddress());
      status.throwIfError();
    } catch (RocksDBException _) {
      // RocksDB 6 cannot change this option, so its compactions keep writing the largest blocks.
    } catch (Throwable e) {
      throw RocksCApi.toUncheckedException(e);
    } finally {
      Reference.reachabilityFence(status);
    }
  }
}
