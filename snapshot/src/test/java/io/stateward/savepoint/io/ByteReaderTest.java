package io.stateward.savepoint.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ByteReaderTest {
  /// Returns a reader whose stream returns short reads, as a network stream does.
  private static ByteReader createShortReadReader(byte[] bytes, long length) {
    return ByteReader.of(
        "file",
        100,
        new ByteArrayInputStream(bytes) {
          @Override
          public synchronized int read(byte[] target, int from, int maxLength) {
            return super.read(target, from, Math.min(maxLength, 1001));
          }
        },
        length);
  }

  @Test
  void readsWhatDataOutputWroteAcrossRefills() throws IOException {
    var bytes = new ByteArrayOutputStream();
    var out = new DataOutputStream(bytes);
    for (int i = 0; i < 20_000; i++) {
      out.writeLong(-i);
      out.writeUTF("\0é日" + i);
      out.writeInt(i);
    }
    ByteReader in = createShortReadReader(bytes.toByteArray(), bytes.size());
    for (int i = 0; i < 20_000; i++) {
      assertThat(in.readLong()).isEqualTo(-i);
      assertThat(in.readUtf()).isEqualTo("\0é日" + i);
      assertThat(in.readInt()).isEqualTo(i);
    }
    assertThat(in.hasRemaining()).isFalse();
    assertThat(in.offset()).isEqualTo(100 + bytes.size());
  }

  @Test
  void markRetainsBytesBeyondBufferSizeUntilReleased() {
    byte[] bytes = new byte[1_000_000];
    new Random(1).nextBytes(bytes);
    ByteReader in = createShortReadReader(bytes, bytes.length);
    in.skip(5);
    long outer = in.mark();
    in.releaseMark(in.mark());
    in.skip(900_000);
    assertThat(in.copyBytesSince(outer)).isEqualTo(Arrays.copyOfRange(bytes, 5, 900_005));
  }

  @Test
  void reportsItemLargerThanHeapLimitAsUnreadableNotCorrupt() {
    ByteReader in = createShortReadReader(new byte[1 << 20], ByteReader.UNKNOWN_LENGTH);

    assertThatThrownBy(() -> in.consumeBytes(ByteReader.MAX_ITEM_SIZE + 1))
        .isInstanceOf(ValueTooLargeException.class)
        .hasMessageContainingAll("file at offset 100", "-Xmx");
  }

  @ParameterizedTest
  @ValueSource(ints = {-1, 11, Integer.MAX_VALUE})
  void reportsInvalidLengthAsCorruptionAtItsOffset(int length) {
    for (ByteReader in :
        List.of(
            createShortReadReader(new byte[12], 12),
            createShortReadReader(new byte[12], ByteReader.UNKNOWN_LENGTH),
            ByteReader.of("file", 100, new byte[20], 3, 12))) {
      in.skip(2);
      assertThatThrownBy(() -> in.readBytes(length))
          .isInstanceOf(DamagedSnapshotException.class)
          .hasMessageStartingWith("file is corrupt at offset 102");
    }
  }
}
