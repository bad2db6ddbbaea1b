package io.stateward.sst;

import com.dynatrace.hash4j.hashing.Hashing;
import io.airlift.compress.v3.Decompressor;
import io.airlift.compress.v3.lz4.Lz4Decompressor;
import io.airlift.compress.v3.lz4.Lz4JavaDecompressor;
import io.airlift.compress.v3.snappy.SnappyDecompressor;
import io.airlift.compress.v3.snappy.SnappyJavaDecompressor;
import io.airlift.compress.v3.xxhash.XxHash32JavaHasher;
import io.airlift.compress.v3.xxhash.XxHash64JavaHasher;
import io.airlift.compress.v3.zstd.ZstdJavaDecompressor;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import org.jspecify.annotations.Nullable;

/// Reads, verifies and decompresses the blocks of an SST file. A block is valid until the next
/// read.
public final class BlockReader {
  private static final int MIN_READ_AHEAD = 16 * 1024;
  private static final int MAX_READ_AHEAD = 256 * 1024;

  private final Decompressor snappy;
  private final Decompressor lz4;
  private final int maxReadAhead;
  private SstFormat format;
  private SstInput source;
  private byte[] window = new byte[0];
  private long windowStart;
  private int windowLength;
  private int readAhead;
  private byte[] decompressedBuffer = new byte[0];
  private @Nullable ZstdJavaDecompressor zstd;

  private BlockReader(SstFormat format, Decompressor snappy, Decompressor lz4, int maxReadAhead) {
    this.format = format;
    this.source = format.source();
    this.snappy = snappy;
    this.lz4 = lz4;
    this.maxReadAhead = maxReadAhead;
  }

  /// Creates a reader that runs no native code, so that no file can crash the process.
  static BlockReader createForScan(SstFormat format) {
    return new BlockReader(
        format, new SnappyJavaDecompressor(), new Lz4JavaDecompressor(), MAX_READ_AHEAD);
  }

  /// Creates a reader with small buffers and, where the platform has them, native decompressors.
  public static BlockReader createForLookups(SstFileReader file) {
    return new BlockReader(
        file.getFormat(), SnappyDecompressor.create(), Lz4Decompressor.create(), MIN_READ_AHEAD);
  }

  /// Reuses this reader and its buffers for `file`.
  public void switchTo(SstFileReader file) {
    if (!format.equals(file.getFormat())) {
      format = file.getFormat();
      source = format.source();
      windowLength = 0;
    }
  }

  public LittleEndianReader readBlock(BlockHandle block) {
    LittleEndianReader stored = verifyBlock(block);
    int compression = window[stored.end];
    return compression == 0 ? stored : decompressBlock(block, stored, compression);
  }

  /// Verifies the checksum of `block`, and returns its stored bytes without decompressing them.
  public LittleEndianReader verifyBlock(BlockHandle block) {
    int from = fetchBlock(block);
    int size = (int) block.size();
    int expected = LittleEndianReader.getInt(window, from + size + 1);
    if (format.checksumSalt() != 0) {
      expected -= format.checksumSalt() ^ ((int) block.offset() + (int) (block.offset() >>> 32));
    }
    int actual =
        switch (format.checksumType()) {
          case 0 -> expected;
          case 1 -> MaskedCrc.compute(window, from, size + 1);
          case 2 -> XxHash32JavaHasher.hash(window, from, size + 1, 0);
          case 3 -> (int) XxHash64JavaHasher.hash(window, from, size + 1, 0);
          case 4 ->
              (int) Hashing.xxh3_64().hashBytesToLong(window, from, size)
                  ^ (window[from + size] & 0xff) * 0x6b9083d9;
          default ->
              throw source.newCorruptDataException(
                  source.size(), "unknown SST checksum type " + format.checksumType());
        };
    if (actual != expected) {
      throw source.newCorruptDataException(
          block.offset(),
          "SST block checksum mismatch: expected 0x%08x, computed 0x%08x"
              .formatted(expected, actual));
    }
    return new LittleEndianReader(source, block.offset(), window, from, size);
  }

  /// Loads `block` into the buffer and returns its index. The read-ahead size doubles with each
  /// sequential read.
  private int fetchBlock(BlockHandle block) {
    long offset = block.offset();
    if (offset < 0
        || block.size() < 0
        || offset > source.size()
        || block.size() > source.size()
        || block.end() > source.size()) {
      throw source.newCorruptDataException(
          source.size(),
          "SST block out of bounds: offset %d, size %d, file size %d"
              .formatted(offset, block.size(), source.size()));
    }
    long windowEnd = windowStart + windowLength;
    if (offset < windowStart || block.end() > windowEnd) {
      source.checkItemSize(offset, block.size());
      // Retains the buffered prefix of the block, so that the file is read without backward seeks.
      boolean isSequential = offset >= windowStart && offset <= windowEnd && windowLength > 0;
      int retainedLength = isSequential ? (int) (windowEnd - offset) : 0;
      readAhead = isSequential ? Math.clamp(2L * readAhead, MIN_READ_AHEAD, maxReadAhead) : 0;
      int length =
          (int) Math.min(Math.max(block.end() - offset, readAhead), source.size() - offset);
      byte[] target = reuseOrAllocateBuffer(window, length);
      System.arraycopy(window, windowLength - retainedLength, target, 0, retainedLength);
      window = target;
      windowLength = 0;
      source.read(offset + retainedLength, window, retainedLength, length - retainedLength);
      windowStart = offset;
      windowLength = length;
    }
    return (int) (offset - windowStart);
  }

  private LittleEndianReader decompressBlock(
      BlockHandle block, LittleEndianReader stored, int compression) {
    if (compression < 1 || compression == 3 || compression == 6 || compression > 7) {
      throw source.newUnsupportedFeatureException(
          compression == 3 ? "BZip2 compression" : "compression type " + compression);
    }
    int start = stored.cursor;
    int size = readUncompressedSize(stored, compression);
    if (size < 0) {
      throw stored.newCorruptionException("negative uncompressed SST block size: " + size);
    }
    source.checkItemSize(block.offset(), size);
    decompressedBuffer = reuseOrAllocateBuffer(decompressedBuffer, size);
    int from = stored.cursor;
    int length = stored.end - from;
    int actual;
    try {
      actual =
          switch (compression) {
            case 1 ->
                snappy.decompress(window, start, stored.end - start, decompressedBuffer, 0, size);
            case 2 -> inflateBlock(from, length, size);
            case 4, 5 -> lz4.decompress(window, from, length, decompressedBuffer, 0, size);
            default ->
                getZstdDecompressor().decompress(window, from, length, decompressedBuffer, 0, size);
          };
    } catch (DataFormatException | RuntimeException _) {
      actual = -1;
    }
    if (actual != size) {
      throw stored.newCorruptionException(
          "cannot decompress SST block of compression type %d to the expected %d bytes"
              .formatted(compression, size));
    }
    return new LittleEndianReader(source, block.offset(), decompressedBuffer, 0, size);
  }

  /// Before table format 2, LZ4 has the size in eight bytes, and zlib does not store it.
  private int readUncompressedSize(LittleEndianReader stored, int compression) {
    if (format.version() >= 2) {
      return stored.readVarInt();
    }
    return switch (compression) {
      case 2 -> measureInflatedSize(stored);
      case 4, 5 -> LittleEndianReader.getInt(window, stored.consumeBytes(Long.BYTES));
      default -> stored.readVarInt();
    };
  }

  private int measureInflatedSize(LittleEndianReader stored) {
    byte[] discarded = new byte[8192];
    try (var inflater = new Inflater(true)) {
      inflater.setInput(window, stored.cursor, stored.end - stored.cursor);
      int count;
      do {
        count = inflater.inflate(discarded);
        source.checkItemSize(stored.getPosition(), inflater.getBytesWritten());
      } while (count > 0);
      return (int) inflater.getBytesWritten();
    } catch (DataFormatException _) {
      throw stored.newCorruptionException("cannot decompress SST block: invalid zlib data");
    }
  }

  private ZstdJavaDecompressor getZstdDecompressor() {
    if (zstd == null) {
      zstd = new ZstdJavaDecompressor();
    }
    return zstd;
  }

  private int inflateBlock(int from, int length, int size) throws DataFormatException {
    try (var inflater = new Inflater(true)) {
      inflater.setInput(window, from, length);
      return inflater.inflate(decompressedBuffer, 0, size);
    }
  }

  /// Returns `buffer` if it has at least `length` bytes and is not oversized, or else a new buffer.
  private byte[] reuseOrAllocateBuffer(byte[] buffer, int length) {
    if (length <= buffer.length && buffer.length <= Math.max(2L * length, 2L * maxReadAhead)) {
      return buffer;
    }
    return new byte[length < maxReadAhead ? length + length / 8 : length];
  }
}
