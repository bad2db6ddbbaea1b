package io.stateward.savepoint.io;

import io.airlift.compress.v3.snappy.SnappyJavaDecompressor;
import io.stateward.common.Internal;
import io.stateward.sst.MaskedCrc;

/// Decompresses the Snappy framing format, and checks each frame's checksum.
///
/// Flink starts reading operator state at any frame, and concatenates several streams in a heap key
/// group. The library's stream reader supports neither, so this class parses the frames.
@Internal
public final class SnappyFrameInputStream extends BulkInputStream {
  /// The length of the chunk that starts each stream.
  public static final int SIGNATURE_LENGTH = 10;

  private static final int MAX_FRAME_SIZE = 1 << 16;

  private final ByteReader in;
  private final SnappyJavaDecompressor snappy = new SnappyJavaDecompressor();
  private final byte[] frame = new byte[MAX_FRAME_SIZE];
  private int position;
  private int limit;

  /// Reads frames from `in`, up to its end.
  public SnappyFrameInputStream(ByteReader in) {
    this.in = in;
  }

  /// Discards the current frame. Call it after `in` has been reset.
  public SnappyFrameInputStream discardFrame() {
    position = 0;
    limit = 0;
    return this;
  }

  @Override
  public int read(byte[] target, int from, int maxLength) {
    while (position == limit) {
      if (!in.hasRemaining()) {
        return -1;
      }
      readFrame();
    }
    int count = Math.min(maxLength, limit - position);
    System.arraycopy(frame, position, target, from, count);
    position += count;
    return count;
  }

  private void readFrame() {
    long start = in.offset();
    int header = Integer.reverseBytes(in.readInt());
    int type = header & 0xff;
    int length = (header >>> 8) - 4;
    if (type == 0xff && length + 8 == SIGNATURE_LENGTH) {
      in.skip(length + 4);
      return;
    }
    if (type > 1 || length < 0 || length > (type == 0 ? 2 * MAX_FRAME_SIZE : MAX_FRAME_SIZE)) {
      throw new DamagedSnapshotException(
          in.file(),
          start,
          "invalid Snappy frame header: type %d, length %d".formatted(type, length));
    }
    int checksum = Integer.reverseBytes(in.readInt());
    int index = in.consumeBytes(length);
    if (type == 1) {
      System.arraycopy(in.array(), index, frame, 0, length);
    } else {
      try {
        length = snappy.decompress(in.array(), index, length, frame, 0, frame.length);
      } catch (RuntimeException _) {
        throw new DamagedSnapshotException(
            in.file(), start, "cannot decompress a Snappy frame of " + length + " bytes");
      }
    }
    int computedChecksum = MaskedCrc.compute(frame, 0, length);
    if (computedChecksum != checksum) {
      throw new DamagedSnapshotException(
          in.file(),
          start,
          "Snappy frame checksum mismatch: expected 0x%08x, computed 0x%08x"
              .formatted(checksum, computedChecksum));
    }
    position = 0;
    limit = length;
  }
}
