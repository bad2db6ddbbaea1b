package io.stateward.flink.backend;

import io.stateward.state.Bytes;
import io.stateward.state.store.StateTable;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.runtime.state.SnappyStreamCompressionDecorator;

/// Loads the key groups of a canonical savepoint's file into tables.
///
/// A key group consists of a state id followed by that state's rows, each a length-prefixed key and
/// value. The high bit of a key's first byte indicates that another state id, or the end marker,
/// follows the row. Flink's reader uses an unbuffered stream and allocates an object for each row,
/// which is several times slower.
final class CanonicalSavepointLoader {
  private static final int END_OF_KEY_GROUP = 0xFFFF;
  private static final int LAST_OF_STATE = 0x80;
  private static final int BUFFER_BYTES = 64 << 10;

  private final FSDataInputStream file;
  private final boolean compressed;
  private final List<StateTable> tables;
  private final byte[] buffer = new byte[BUFFER_BYTES];
  private final Bytes key = new Bytes();
  private final Bytes value = new Bytes();
  private InputStream in;
  private int position;
  private int limit;

  /// @param tables the target table of each state in the file's header
  CanonicalSavepointLoader(FSDataInputStream file, boolean compressed, List<StateTable> tables) {
    this.file = file;
    this.in = file;
    this.compressed = compressed;
    this.tables = tables;
  }

  /// @param prefix the prefix of each key in the key group
  void loadKeyGroup(byte[] prefix, long offset) throws IOException {
    file.seek(offset);
    position = 0;
    limit = 0;
    in =
        compressed ? SnappyStreamCompressionDecorator.INSTANCE.decorateWithCompression(file) : file;
    for (int state = readUnsigned(Short.BYTES);
        state != END_OF_KEY_GROUP;
        state = readUnsigned(Short.BYTES)) {
      for (boolean last = false; !last; ) {
        readLengthPrefixed(key);
        readLengthPrefixed(value);
        last = (key.array()[0] & LAST_OF_STATE) != 0;
        key.array()[0] &= (byte) ~LAST_OF_STATE;
        if (state >= tables.size()
            || key.length() < prefix.length
            || !Arrays.equals(key.array(), 0, prefix.length, prefix, 0, prefix.length)) {
          throw newFormatException(offset);
        }
        tables.get(state).load(key, value);
      }
    }
    if (compressed) {
      // Releases the decompressor's buffers, and keeps the file open.
      in.close();
    }
  }

  /// `target` grows only as bytes are read, so a corrupt length cannot cause a huge allocation.
  private void readLengthPrefixed(Bytes target) throws IOException {
    target.clear();
    for (long remainingLength = Integer.toUnsignedLong(readUnsigned(Integer.BYTES));
        remainingLength > 0; ) {
      fillBuffer();
      int length = (int) Math.min(remainingLength, limit - position);
      target.put(buffer, position, length);
      position += length;
      remainingLength -= length;
    }
  }

  private int readUnsigned(int bytes) throws IOException {
    int number = 0;
    for (int i = 0; i < bytes; i++) {
      fillBuffer();
      number = number << Byte.SIZE | Byte.toUnsignedInt(buffer[position++]);
    }
    return number;
  }

  private void fillBuffer() throws IOException {
    while (position == limit) {
      int read = in.read(buffer);
      if (read < 0) {
        throw new IOException(
            "Unexpected end of keyed state within a row. The file is truncated, or is a heap backend's checkpoint");
      }
      position = 0;
      limit = read;
    }
  }

  private static IOException newFormatException(long offset) {
    return new IOException(
        "The key group at offset "
            + offset
            + " is not in the canonical format. It is corrupt, or from a heap"
            + " backend's checkpoint or native savepoint; from that backend, take a canonical savepoint");
  }
}
