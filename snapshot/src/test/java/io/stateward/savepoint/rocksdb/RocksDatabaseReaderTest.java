package io.stateward.savepoint.rocksdb;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.SnapshotException;
import io.stateward.savepoint.io.UnreadableSnapshotException;
import io.stateward.savepoint.metadata.KeyGroupRange;
import io.stateward.savepoint.metadata.KeyedHandle;
import io.stateward.savepoint.metadata.StreamHandle;
import io.stateward.savepoint.storage.RandomAccessInput;
import io.stateward.sst.LittleEndianReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.Checkpoint;
import org.rocksdb.ChecksumType;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.CompressionType;
import org.rocksdb.DataBlockIndexType;
import org.rocksdb.EnvOptions;
import org.rocksdb.FlushOptions;
import org.rocksdb.IndexType;
import org.rocksdb.IngestExternalFileOptions;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.SstFileWriter;
import org.rocksdb.WriteOptions;

/// Applies seeded operation sequences to native RocksDB, with each option that affects its file
/// format, and verifies that [RocksDatabaseReader] reads the same keys and values from the files.
class RocksDatabaseReaderTest {
  private static final byte[] UPPER_BOUND = {(byte) 0xff};
  private static final List<CompressionType> COMPRESSIONS =
      List.of(
          CompressionType.NO_COMPRESSION,
          CompressionType.SNAPPY_COMPRESSION,
          CompressionType.ZLIB_COMPRESSION,
          CompressionType.LZ4_COMPRESSION,
          CompressionType.LZ4HC_COMPRESSION,
          CompressionType.ZSTD_COMPRESSION);

  @TempDir Path directory;

  static IntStream generateSeeds() {
    RocksDB.loadLibrary();
    return IntStream.range(0, 42);
  }

  @ParameterizedTest
  @MethodSource("generateSeeds")
  void readsSameEntriesAsNativeRocksDb(int seed) throws Exception {
    var random = new Random(seed * 0x9e3779b97f4a7c15L);
    Path checkpointDirectory = directory.resolve("checkpoint");
    TreeMap<String, String> expected = new TreeMap<>();
    try (var filter = new BloomFilter(10);
        Options options = createOptions(seed, filter);
        var familyOptions = new ColumnFamilyOptions(options);
        RocksDB db = RocksDB.open(options, directory.resolve("db").toString());
        ColumnFamilyHandle family =
            db.createColumnFamily(
                new ColumnFamilyDescriptor("state".getBytes(UTF_8), familyOptions))) {
      applyRandomOperations(db, family, options, random);
      try (Checkpoint checkpoint = Checkpoint.create(db);
          RocksIterator entries = db.newIterator(family)) {
        checkpoint.createCheckpoint(checkpointDirectory.toString());
        for (entries.seekToFirst(); entries.isValid(); entries.next()) {
          expected.put(new String(entries.key(), UTF_8), new String(entries.value(), UTF_8));
        }
      }
    }
    try (var tables = Files.newDirectoryStream(checkpointDirectory, "*.sst")) {
      byte[] table = Files.readAllBytes(tables.iterator().next());
      assertThat(LittleEndianReader.getLong(table, table.length - 8) == 0xdb4775248b80fb57L)
          .as("has the magic number of format 0")
          .isEqualTo(seed / 6 == 5);
    }
    RocksDatabaseReader database = openDatabase(checkpointDirectory);
    List<SnapshotException> errors = new ArrayList<>();
    RocksDatabaseReader.verifySstFiles(
        createHandle(checkpointDirectory), RocksDatabaseReaderTest::openInput, errors::add);
    assertThat(errors).isEmpty();
    assertThat(expected).isNotEmpty();
    for (byte[] from : List.of(new byte[0], generateKey(random), generateKey(random))) {
      assertThat(readEntries(database, from))
          .containsExactlyElementsOf(expected.tailMap(new String(from, UTF_8)).entrySet());
    }
  }

  @Test
  void reportsUnsupportedBlobFiles() throws Exception {
    RocksDB.loadLibrary();
    try (Options options = new Options().setCreateIfMissing(true).setEnableBlobFiles(true);
        RocksDB db = RocksDB.open(options, directory.resolve("db").toString());
        Checkpoint checkpoint = Checkpoint.create(db)) {
      db.put(new byte[1], new byte[100]);
      checkpoint.createCheckpoint(directory.resolve("checkpoint").toString());
    }
    assertThatThrownBy(() -> openDatabase(directory.resolve("checkpoint")))
        .isInstanceOf(UnreadableSnapshotException.class)
        .hasMessageContainingAll("blob files", "canonical savepoint");
  }

  @SuppressWarnings("EnumOrdinal") // The seed selects enum constants by ordinal.
  private static Options createOptions(int seed, BloomFilter filter) {
    IndexType index = IndexType.values()[new int[] {0, 2, 3, 2}[seed % 4]];
    int formatVersion = (2 + seed / 6) % 7;
    // With any other checksum, RocksDB writes format 1 instead of format 0.
    ChecksumType checksum =
        formatVersion == 0 ? ChecksumType.kCRC32c : ChecksumType.values()[seed % 5];
    return new Options()
        .setCreateIfMissing(true)
        .setMergeOperatorName("stringappendtest")
        .setCompressionType(COMPRESSIONS.get(seed % 6))
        .setDisableAutoCompactions(seed % 2 == 0)
        .setLevel0FileNumCompactionTrigger(2)
        .setTargetFileSizeBase(4096)
        .setMaxBytesForLevelBase(16384)
        .setTableFormatConfig(
            new BlockBasedTableConfig()
                .setFormatVersion(formatVersion)
                .setChecksumType(checksum)
                .setIndexType(index)
                .setIndexBlockRestartInterval(1 + seed % 3 * 4)
                .setPartitionFilters(index == IndexType.kTwoLevelIndexSearch)
                .setFilterPolicy(filter)
                .setDataBlockIndexType(DataBlockIndexType.values()[seed / 2 % 2])
                .setMetadataBlockSize(64)
                .setBlockSize(256));
  }

  private void applyRandomOperations(
      RocksDB db, ColumnFamilyHandle family, Options options, Random random)
      throws RocksDBException {
    try (WriteOptions walDisabled = new WriteOptions().setDisableWAL(true);
        var flush = new FlushOptions()) {
      for (int step = 1; step <= 4000; step++) {
        byte[] key = generateKey(random);
        byte[] value =
            random.nextInt(20) == 0
                ? new byte[0]
                : ("value " + step).repeat(random.nextInt(1, 4)).getBytes(UTF_8);
        int choice = random.nextInt(1000);
        if (choice < 350) {
          db.put(family, walDisabled, key, value);
        } else if (choice < 800) {
          db.merge(family, walDisabled, key, value);
        } else if (choice < 993) {
          db.delete(family, walDisabled, key);
        } else {
          db.deleteRange(
              family,
              walDisabled,
              Arrays.copyOf(key, 2 + random.nextInt(2)),
              Arrays.copyOf(key, key.length + 1));
        }
        if (step % 500 == 0) {
          db.flush(flush, family);
          if (random.nextInt(3) == 0) {
            ingestSstFile(db, family, options, random, step);
          }
          if (step < 3000 && random.nextInt(3) == 0) {
            db.compactRange(family);
          }
        }
      }
    }
  }

  private void ingestSstFile(
      RocksDB db, ColumnFamilyHandle family, Options options, Random random, int step)
      throws RocksDBException {
    String file = directory.resolve(step + ".sst").toString();
    try (var env = new EnvOptions();
        var table = new SstFileWriter(env, options);
        var ingestion = new IngestExternalFileOptions()) {
      table.open(file);
      for (String key :
          new TreeSet<>(
              Stream.generate(() -> new String(generateKey(random), UTF_8)).limit(100).toList())) {
        switch (random.nextInt(3)) {
          case 0 -> table.put(key.getBytes(UTF_8), "ingested".getBytes(UTF_8));
          case 1 -> table.merge(key.getBytes(UTF_8), "appended".getBytes(UTF_8));
          default -> table.delete(key.getBytes(UTF_8));
        }
      }
      table.finish();
      db.ingestExternalFile(family, List.of(file), ingestion);
    }
  }

  private static byte[] generateKey(Random random) {
    return ("k" + random.nextInt(10, 1200)).getBytes(UTF_8);
  }

  private static RocksDatabaseReader openDatabase(Path checkpoint) throws IOException {
    return new RocksDatabaseReader(createHandle(checkpoint), RocksDatabaseReaderTest::openInput);
  }

  private static RandomAccessInput openInput(StreamHandle handle) {
    var inline = (StreamHandle.Inline) handle;
    return RandomAccessInput.of(inline.name(), 0, inline.bytes());
  }

  private static KeyedHandle.Incremental createHandle(Path checkpoint) throws IOException {
    List<KeyedHandle.DatabaseFile> files = new ArrayList<>();
    try (var paths = Files.newDirectoryStream(checkpoint)) {
      for (Path file : paths) {
        String name = file.getFileName().toString();
        files.add(
            new KeyedHandle.DatabaseFile(
                name, new StreamHandle.Inline(name, Files.readAllBytes(file), 0)));
      }
    }
    var header = new StreamHandle.Inline("header", new byte[0], 0);
    return new KeyedHandle.Incremental(1, "", KeyGroupRange.ALL, 0, header, files, List.of(), null);
  }

  private static List<Map.Entry<String, String>> readEntries(
      RocksDatabaseReader database, byte[] from) {
    List<Map.Entry<String, String>> entries = new ArrayList<>();
    ByteReader reader = ByteReader.of("", new byte[0]);
    try (ColumnFamilyCursor cursor = database.scanColumnFamily("state", from)) {
      while (cursor.next(UPPER_BOUND)) {
        cursor.readKey(reader, 0);
        String key = new String(reader.readBytes((int) reader.remaining()), UTF_8);
        cursor.readValue(reader);
        entries.add(Map.entry(key, new String(reader.readBytes((int) reader.remaining()), UTF_8)));
      }
    }
    return entries;
  }
}
