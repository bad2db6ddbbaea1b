package io.stateward.savepoint.storage;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SyncingOutputStreamTest {
  @Test
  void writesAFileThatSpansSeveralSyncIntervals(@TempDir Path directory) throws IOException {
    byte[] expected = new byte[40 << 20];
    new Random(1).nextBytes(expected);
    Path file = directory.resolve("state");
    FileChannel channel = FileChannel.open(file, CREATE_NEW, WRITE);

    try (var out = new SyncingOutputStream(channel)) {
      for (int from = 0; from < expected.length; from += 1 << 20) {
        out.write(expected, from, 1 << 20);
      }
    }

    assertThat(channel.isOpen()).isFalse();
    assertThat(Arrays.mismatch(Files.readAllBytes(file), expected)).isEqualTo(-1);
  }
}
