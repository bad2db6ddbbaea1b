package io.stateward.savepoint.rocksdb;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.storage.RandomAccessInput;
import io.stateward.sst.LittleEndianReader;
import io.stateward.sst.MaskedCrc;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/// Replays the version edits of a `MANIFEST` file to find the live SST files of each column family.
final class ManifestReader {
  private static final int BLOCK_SIZE = 32 * 1024;
  private static final int RECORD_HEADER_SIZE = 7;
  private static final int SAFE_TO_IGNORE = 1 << 13;

  /// The tag of a largest key that is only the exclusive end of a range deletion.
  private static final long RANGE_END = -1L << 8 | 0x0f;

  private final Map<Integer, String> familyNames = new HashMap<>();
  private final Map<Integer, Map<Long, SstFileMetadata>> liveFiles = new HashMap<>();

  private ManifestReader() {}

  /// Returns the live SST files by column family name.
  static Map<String, List<SstFileMetadata>> read(RandomAccessInput source) {
    var manifest = new ManifestReader();
    var input = new SnapshotSstInput(source);
    var record = new GrowableByteArray();
    boolean inFragmentedRecord = false;
    for (long start = 0; start < source.size(); start += BLOCK_SIZE) {
      byte[] block = source.read(start, Math.min(BLOCK_SIZE, source.size() - start));
      for (int at = 0; at < block.length && at <= BLOCK_SIZE - RECORD_HEADER_SIZE; ) {
        LittleEndianReader fragment =
            new LittleEndianReader(input, start + at, block, at, block.length - at);
        fragment.consumeBytes(RECORD_HEADER_SIZE);
        int length = (block[at + 4] & 0xff) | (block[at + 5] & 0xff) << 8;
        int from = fragment.consumeBytes(length);
        // The fragment type is full (1), first (2), middle (3) or last (4).
        int type = block[at + 6];
        if (MaskedCrc.compute(block, at + 6, length + 1) != LittleEndianReader.getInt(block, at)
            || type < 1
            || type > 4
            || inFragmentedRecord != (type > 2)) {
          throw fragment.newCorruptionException(
              "MANIFEST record has a checksum mismatch or an unexpected fragment type ("
                  + type
                  + ")");
        }
        record.add(block, from, length);
        inFragmentedRecord = type == 2 || type == 3;
        if (!inFragmentedRecord) {
          manifest.applyEdit(
              new LittleEndianReader(input, start + at, record.array(), 0, record.length()),
              source);
          record.truncate(0);
        }
        at = from + length;
      }
    }
    if (inFragmentedRecord) {
      throw source.newCorruptDataException(
          source.size(), "MANIFEST is truncated: its last record is incomplete");
    }
    Map<String, List<SstFileMetadata>> families = new HashMap<>();
    manifest.familyNames.forEach((id, name) ->
        families.put(name, List.copyOf(manifest.liveFiles.getOrDefault(id, Map.of()).values())));
    return families;
  }

  private void applyEdit(LittleEndianReader edit, RandomAccessInput source) {
    int family = 0;
    String addedFamily = null;
    boolean dropped = false;
    List<Long> deleted = new ArrayList<>();
    List<SstFileMetadata> created = new ArrayList<>();
    while (edit.hasRemaining()) {
      int tag = edit.readVarInt();
      switch (tag) {
        case 1 -> {
          String comparator = new String(edit.readLengthPrefixedBytes(), UTF_8);
          if (!comparator.equals("leveldb.BytewiseComparator")) {
            throw RocksDatabaseReader.newUnsupportedFeatureException(
                source, "the comparator " + comparator);
          }
        }
        // Log and file numbers, the last sequence number, the greatest family id, atomic groups.
        case 2, 3, 4, 9, 10, 203, 300 -> edit.readVarLong();
        case 5 -> { // A level's compaction cursor.
          edit.readVarInt();
          edit.readLengthPrefixedBytes();
        }
        case 6 -> {
          edit.readVarInt();
          deleted.add(edit.readVarLong());
        }
        case 100, 102, 103 -> created.add(readFileMetadata(edit, tag));
        case 200 -> family = edit.readVarInt();
        case 201 -> addedFamily = new String(edit.readLengthPrefixedBytes(), UTF_8);
        case 202 -> dropped = true;
        case 400, 401 ->
            throw RocksDatabaseReader.newUnsupportedFeatureException(source, "blob files");
        default -> {
          if ((tag & SAFE_TO_IGNORE) == 0) {
            throw RocksDatabaseReader.newUnsupportedFeatureException(
                source, "the MANIFEST tag " + tag);
          }
          edit.readLengthPrefixedBytes();
        }
      }
    }
    if (addedFamily != null) {
      familyNames.put(family, addedFamily);
    }
    Map<Long, SstFileMetadata> live = liveFiles.computeIfAbsent(family, _ -> new TreeMap<>());
    deleted.forEach(live::remove);
    created.forEach(table -> live.put(table.number(), table));
    if (dropped) {
      familyNames.remove(family);
      liveFiles.remove(family);
    }
  }

  private static SstFileMetadata readFileMetadata(LittleEndianReader edit, int tag) {
    int level = edit.readVarInt();
    long number = edit.readVarLong();
    if (tag == 102) {
      edit.readVarInt(); // The path id, an index into db_paths.
    }
    long size = edit.readVarLong();
    byte[] smallest = edit.readLengthPrefixedBytes();
    byte[] largest = edit.readLengthPrefixedBytes();
    if (smallest.length < 8 || largest.length < 8) {
      throw edit.newCorruptionException(
          "key bounds of SST file number " + number + " are shorter than the 8-byte key trailer");
    }
    byte[] last = Arrays.copyOf(largest, largest.length - 8);
    boolean exclusive = LittleEndianReader.getLong(largest, last.length) == RANGE_END;
    SstFileMetadata table =
        new SstFileMetadata(
            number,
            level,
            size,
            Arrays.copyOf(smallest, smallest.length - 8),
            exclusive ? last : Arrays.copyOf(last, last.length + 1),
            edit.readVarLong(),
            edit.readVarLong());
    // Skips the optional tagged fields, which tag 1 terminates.
    while (tag == 103 && edit.readVarInt() != 1) {
      edit.readLengthPrefixedBytes();
    }
    return table;
  }
}
