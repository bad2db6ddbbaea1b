package io.stateward.state.rocks;

import java.util.List;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.ChecksumType;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.CompressionType;
import org.rocksdb.DBOptions;
import org.rocksdb.IndexType;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.ReadOptions;
import org.rocksdb.WriteOptions;

/// The RocksDB options of one database, and the native objects behind them.
final class RocksOptions implements AutoCloseable {
  private static final int BLOOM_BITS_PER_KEY = 10;

  /// The latest table format that every supported RocksDB release reads.
  private static final int TABLE_FORMAT_VERSION = 5;

  /// Entries between restart points are delta-encoded, which saves more than compression does.
  private static final int INDEX_ENTRIES_PER_RESTART = 8;

  private static final int UNCACHED_LEVEL0_FILE_TRIGGER = 8;

  /// Behind the cache the store compacts level 0 itself, and a table with a TTL keeps files for
  /// each time window there.
  private static final int CACHED_LEVEL0_FILE_TRIGGER = 20;

  /// Twice RocksDB's default, which also limits the size of level 0.
  private static final long BASE_LEVEL_BYTES = 512 << 20;

  /// Every checkpoint uploads the manifest, which by default grows to 1 GiB.
  private static final long MAX_MANIFEST_BYTES = 1 << 20;

  private static final int SCAN_BUFFER_BYTES = 64 << 10;

  final DBOptions databaseOptions;
  final ReadOptions cachingReadOptions = new ReadOptions();

  /// For reads that do not fill the block cache.
  final ReadOptions nonCachingReadOptions = new ReadOptions().setFillCache(false);

  final ReadOptions scanReadOptions =
      new ReadOptions().setFillCache(false).setReadaheadSize(SCAN_BUFFER_BYTES);

  final WriteOptions writeOptions = new WriteOptions().setDisableWAL(true);

  private final RocksMemory memory;
  private final List<CompressionType> compression;
  private final BloomFilter bloomFilter = new BloomFilter(BLOOM_BITS_PER_KEY);

  RocksOptions(RocksMemory memory, List<CompressionType> compression) {
    this.memory = memory;
    this.compression = compression;
    databaseOptions =
        new DBOptions()
            .setCreateIfMissing(true)
            .setAvoidFlushDuringShutdown(true)
            .setWriteBufferManager(memory.writeBufferManager)
            .setMaxOpenFiles(-1)
            .setMaxManifestFileSize(MAX_MANIFEST_BYTES)
            .setMaxBackgroundJobs(4)
            .setStatsDumpPeriodSec(0)
            .setInfoLogLevel(InfoLogLevel.WARN_LEVEL)
            .setMaxLogFileSize(8 << 20)
            .setKeepLogFileNum(2);
  }

  /// New options for a column family, which the caller closes.
  ColumnFamilyOptions createColumnFamilyOptions() {
    return new ColumnFamilyOptions()
        .setMergeOperatorName("stringappendtest")
        .setTableFormatConfig(createTableConfig(BlockSizer.MAX_BLOCK_BYTES))
        .setOptimizeFiltersForHits(memory.isBehindCache)
        .setMaxBytesForLevelBase(BASE_LEVEL_BYTES)
        .setArenaBlockSize(Math.min(memory.memtableBytes / 16, 1 << 20))
        .setLevelCompactionDynamicLevelBytes(true)
        .setLevel0FileNumCompactionTrigger(
            memory.isBehindCache ? CACHED_LEVEL0_FILE_TRIGGER : UNCACHED_LEVEL0_FILE_TRIGGER)
        .setCompressionType(CompressionType.LZ4_COMPRESSION)
        .setCompressionPerLevel(compression);
  }

  BlockBasedTableConfig createTableConfig(int blockBytes) {
    // Full filters are slightly faster while they fit in the block cache, and much slower
    // otherwise. Partitioned filters degrade gradually.
    return new BlockBasedTableConfig()
        .setBlockCache(memory.blockCache)
        .setFilterPolicy(bloomFilter)
        .setIndexType(IndexType.kTwoLevelIndexSearch)
        .setPartitionFilters(true)
        .setBlockSize(blockBytes)
        // The JDK computes this checksum with an instruction, also before code is compiled.
        .setChecksumType(ChecksumType.kCRC32c)
        .setFormatVersion(TABLE_FORMAT_VERSION)
        .setEnableIndexCompression(false)
        .setIndexBlockRestartInterval(INDEX_ENTRIES_PER_RESTART)
        .setCacheIndexAndFilterBlocks(true)
        .setCacheIndexAndFilterBlocksWithHighPriority(true)
        .setPinTopLevelIndexAndFilter(true)
        .setPinL0FilterAndIndexBlocksInCache(!memory.isBehindCache);
  }

  @Override
  public void close() {
    databaseOptions.close();
    cachingReadOptions.close();
    nonCachingReadOptions.close();
    scanReadOptions.close();
    writeOptions.close();
    bloomFilter.close();
  }
}
