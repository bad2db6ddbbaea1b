package io.stateward.sst;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Reads the footer, properties and index of an SST file in the block-based table format.
public final class SstFileReader {
  private static final long MAGIC = 0x88e241b785f4cff7L;
  private static final long FORMAT_0_MAGIC = 0xdb4775248b80fb57L;
  private static final int FOOTER_SIZE = 53;
  private static final int FORMAT_0_FOOTER_SIZE = 48;
  private static final int FOOTER_HANDLES_SIZE = 40;
  private static final int CRC32C = 1;
  private static final int TWO_LEVEL_INDEX = 2;
  private static final int INDEX_WITH_FIRST_KEYS = 3;

  private final SstInput source;
  private final SstFormat format;
  private final Map<String, BlockHandle> metaBlocks = new HashMap<>();
  private final BlockHandle index;
  private int indexType;
  private boolean indexHasUserKeys;
  private boolean indexHasDeltas;
  private long entryCount;
  private long dataBlockCount;
  private long indexBytes;

  public SstFileReader(SstInput source) {
    this.source = source;
    long tailOffset = Math.max(0, source.size() - FOOTER_SIZE);
    byte[] footer = new byte[FOOTER_SIZE];
    source.read(tailOffset, footer, 0, FOOTER_SIZE);
    long magic = LittleEndianReader.getLong(footer, FOOTER_SIZE - 8);
    if (magic != MAGIC && magic != FORMAT_0_MAGIC) {
      throw source.newCorruptDataException(
          tailOffset,
          "invalid SST magic number: expected 0x%016x, found 0x%016x".formatted(MAGIC, magic));
    }
    // The footer of format 0 is shorter: it has neither a checksum type nor a format version.
    boolean isFormat0 = magic == FORMAT_0_MAGIC;
    int footerStart = isFormat0 ? FOOTER_SIZE - FORMAT_0_FOOTER_SIZE : 0;
    long footerOffset = tailOffset + footerStart;
    int version = isFormat0 ? 0 : LittleEndianReader.getInt(footer, FOOTER_SIZE - 12);
    if (!isFormat0 && (version < 1 || version > 6)) {
      throw source.newUnsupportedFeatureException("table format " + version);
    }
    int checksumSalt = version == 6 ? LittleEndianReader.getInt(footer, 9) : 0;
    format = new SstFormat(source, version, isFormat0 ? CRC32C : footer[0], checksumSalt);
    var handles =
        new LittleEndianReader(
            source, footerOffset, footer, isFormat0 ? footerStart : 1, FOOTER_HANDLES_SIZE);
    long metaSize = LittleEndianReader.getInt(footer, 13);
    BlockHandle metaIndex =
        version == 6
            ? new BlockHandle(footerOffset - BlockHandle.TRAILER_SIZE - metaSize, metaSize)
            : BlockHandle.read(handles);
    for (var entry = new BlockCursor(newReader().readBlock(metaIndex)); entry.next(); ) {
      metaBlocks.put(decodeKey(entry), BlockHandle.read(entry.sliceValue()));
    }
    if (metaBlocks.containsKey("rocksdb.compression_dict")) {
      throw source.newUnsupportedFeatureException("dictionary compression");
    }
    index = version == 6 ? requireMetaBlock("rocksdb.index") : BlockHandle.read(handles);
    for (var entry = new BlockCursor(newReader().readBlock(requireMetaBlock("rocksdb.properties")));
        entry.next(); ) {
      switch (decodeKey(entry)) {
        case "rocksdb.block.based.table.index.type" -> indexType = entry.sliceValue().readVarInt();
        case "rocksdb.index.key.is.user.key" ->
            indexHasUserKeys = entry.sliceValue().readVarLong() != 0;
        case "rocksdb.index.value.is.delta.encoded" ->
            indexHasDeltas = entry.sliceValue().readVarLong() != 0;
        case "rocksdb.num.entries" -> entryCount = entry.sliceValue().readVarLong();
        case "rocksdb.num.data.blocks" -> dataBlockCount = entry.sliceValue().readVarLong();
        case "rocksdb.index.size" -> indexBytes = entry.sliceValue().readVarLong();
        default -> {}
      }
    }
  }

  SstFormat getFormat() {
    return format;
  }

  /// Returns the number of values, merge operands and tombstones.
  public long getEntryCount() {
    return entryCount;
  }

  public long getDataBlockCount() {
    return dataBlockCount;
  }

  /// Returns the size of the file's index before compression.
  public long getIndexBytes() {
    return indexBytes;
  }

  public BlockReader newReader() {
    return BlockReader.createForScan(format);
  }

  /// Returns the range deletions as they are stored: not truncated to the file's key range, and
  /// without the global sequence number of an ingested file.
  public List<RangeDeletion> readRangeDeletions() {
    List<RangeDeletion> deletions = new ArrayList<>();
    BlockHandle block = metaBlocks.get("rocksdb.range_del");
    if (block == null) {
      return deletions;
    }
    for (var entry = new BlockCursor(newReader().readBlock(block)); entry.next(); ) {
      long sequence = entry.readKeyTrailer() >>> Byte.SIZE;
      LittleEndianReader end = entry.sliceValue();
      deletions.add(
          new RangeDeletion(
              Arrays.copyOf(entry.getKey(), entry.getUserKeyLength()),
              Arrays.copyOfRange(end.array, end.cursor, end.end),
              sequence));
    }
    return deletions;
  }

  /// Iterates over the data blocks, starting at the first that can contain a key of at least
  /// `from`.
  public Index iterateDataBlocks(byte[] from) {
    return new Index(index, indexType == TWO_LEVEL_INDEX, from);
  }

  /// Passes the meta blocks and the partitions of filters to `visitor`, and optionally the data
  /// blocks.
  public void forEachBlock(boolean includeDataBlocks, Consumer<BlockHandle> visitor) {
    List<Index> indexes = new ArrayList<>();
    if (includeDataBlocks) {
      indexes.add(iterateDataBlocks(new byte[0]));
    }
    metaBlocks.forEach((name, block) -> {
      if (name.startsWith("partitionedfilter.")) {
        indexes.add(new Index(block, false, new byte[0]));
      } else {
        visitor.accept(block);
      }
    });
    for (Index blocks : indexes) {
      for (BlockHandle block = blocks.next(); block != null; block = blocks.next()) {
        visitor.accept(block);
      }
    }
  }

  private BlockHandle requireMetaBlock(String name) {
    BlockHandle block = metaBlocks.get(name);
    if (block == null) {
      throw source.newCorruptDataException(source.size(), "SST file has no meta block " + name);
    }
    return block;
  }

  private static String decodeKey(BlockCursor entry) {
    return new String(entry.getKey(), 0, entry.getKeyLength(), UTF_8);
  }

  /// Iterates over an index block. Each entry's key is an inclusive upper bound of its block's
  /// keys.
  public final class Index {
    private final BlockCursor entries;
    private final boolean partitioned;
    private final byte[] from;
    private @Nullable Index partition;
    private BlockHandle previousBlock = new BlockHandle(0, -BlockHandle.TRAILER_SIZE);

    private Index(BlockHandle block, boolean partitioned, byte[] from) {
      this.entries = new BlockCursor(newReader().readBlock(block));
      this.partitioned = partitioned;
      this.from = from;
    }

    /// The array that starts with the upper bound of the block that [#next] returned.
    public byte[] getBound() {
      return partition == null ? entries.getKey() : partition.getBound();
    }

    public int getBoundLength() {
      return partition == null
          ? entries.getKeyLength() - (indexHasUserKeys ? 0 : BlockCursor.KEY_TRAILER_SIZE)
          : partition.getBoundLength();
    }

    public @Nullable BlockHandle next() {
      while (true) {
        BlockHandle block = partition == null ? null : partition.next();
        if (block != null) {
          return block;
        }
        block = readNextEntry();
        if (block == null || !partitioned) {
          return block;
        }
        partition = new Index(block, false, from);
      }
    }

    private @Nullable BlockHandle readNextEntry() {
      while (entries.readNextKey(!indexHasDeltas)) {
        LittleEndianReader value = entries.block();
        BlockHandle block;
        if (indexHasDeltas && entries.sharesKey()) {
          long delta = value.readVarLong();
          block =
              new BlockHandle(
                  previousBlock.end(), previousBlock.size() + (delta >>> 1 ^ -(delta & 1)));
        } else {
          block = BlockHandle.read(value);
        }
        if (indexType == INDEX_WITH_FIRST_KEYS) {
          value.consumeBytes(value.readVarInt());
        }
        int keyLength =
            entries.getKeyLength() - (indexHasUserKeys ? 0 : BlockCursor.KEY_TRAILER_SIZE);
        if (block.offset() < previousBlock.end() || keyLength < 0) {
          throw value.newCorruptionException(
              "invalid SST index entry: block offset %d, previous block end %d, key length %d"
                  .formatted(block.offset(), previousBlock.end(), keyLength));
        }
        previousBlock = block;
        if (Arrays.compareUnsigned(entries.getKey(), 0, keyLength, from, 0, from.length) >= 0) {
          return block;
        }
      }
      return null;
    }
  }
}
