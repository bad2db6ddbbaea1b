package io.stateward.savepoint.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.savepoint.header.State;
import io.stateward.savepoint.header.StateKind;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.DamagedSnapshotException;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.type.Scalar;
import io.stateward.savepoint.type.StoredType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.SerializedCompositeKeyBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeyLayoutTest {
  @ParameterizedTest
  @CsvSource({"128, 127, 0", "129, 128, 253", "32768, 32767, 254", "1, 0, 70000"})
  void matchesFlinkCompositeKeyEncoding(int maxParallelism, int keyGroup, int keyLength)
      throws IOException {
    String key = "k".repeat(keyLength);
    var builder =
        new SerializedCompositeKeyBuilder<>(
            StringSerializer.INSTANCE,
            CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix(maxParallelism),
            32);
    builder.setKeyAndKeyGroup(key, keyGroup);
    byte[] expected = builder.buildCompositeKeyNamespace("window", StringSerializer.INSTANCE);

    KeyLayout layout = deriveLayout(Scalar.STRING, Scalar.STRING);
    int prefixLength = KeyLayout.getPrefixLength(maxParallelism);
    var actual = new GrowableByteArray();
    KeyLayout.appendPrefix(actual, keyGroup, prefixLength);
    ByteReader in = ByteReader.of("key", expected);
    assertThat(in.readBytes(prefixLength))
        .isEqualTo(KeyLayout.encodePrefix(keyGroup, prefixLength));
    for (String part : List.of(key, "window")) {
      var serialized = new DataOutputSerializer(32);
      StringSerializer.INSTANCE.serialize(part, serialized);
      actual.add(serialized.getSharedBuffer(), 0, serialized.length());
      layout.appendLength(actual, serialized.length());
      in.skip(serialized.length());
      assertThat(layout.skipLength(in, serialized.length())).isTrue();
    }
    assertThat(actual.toByteArray()).isEqualTo(expected);
    assertThat(in.hasRemaining()).isFalse();
  }

  @Test
  void omitsLengthsIfKeyOrNamespaceHasFixedLength() {
    assertThat(deriveLayout(Scalar.LONG, Scalar.STRING)).isEqualTo(KeyLayout.WITHOUT_LENGTHS);
    assertThat(deriveLayout(Scalar.STRING, Scalar.LONG)).isEqualTo(KeyLayout.WITHOUT_LENGTHS);
  }

  @Test
  void rejectsLengthMismatchUnlessSerializerIsCustom() {
    ByteReader in = ByteReader.of("key", new byte[] {9});
    assertThatThrownBy(() -> deriveLayout(Scalar.STRING, Scalar.STRING).skipLength(in, 5))
        .isInstanceOf(DamagedSnapshotException.class)
        .hasMessageContaining("5 bytes");
    var custom = new StoredType.Custom("Window", ByteBuffer.allocate(0), List.of());
    assertThat(deriveLayout(Scalar.STRING, custom).skipLength(in, 5)).isFalse();
    assertThat(in.offset()).isZero();
  }

  private static KeyLayout deriveLayout(StoredType key, StoredType namespace) {
    return KeyLayout.of(
        new State(
            "state",
            StateKind.VALUE,
            key,
            namespace,
            Scalar.LONG,
            new LinkedHashMap<>(),
            new LinkedHashMap<>()));
  }
}
