package io.stateward.savepoint.value;

import static io.stateward.savepoint.value.FlinkSerializationUtils.createReader;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.DamagedSnapshotException;
import io.stateward.savepoint.type.Scalar;
import io.stateward.savepoint.type.SqlType;
import io.stateward.savepoint.type.StoredType;
import io.stateward.testdata.types.SerializerTestCase;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.java.typeutils.runtime.RowSerializer;
import org.apache.flink.runtime.state.JavaSerializer;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/// Tests the decoders against the output of Flink's serializers.
class ValueDecoderTest {
  private final ValueDecoder decoder = new ValueDecoder(UserClasses.NONE);

  @Test
  void decodesAndSkipsRandomValuesOfRandomTypes() {
    for (int seed = 0; seed < 1500; seed++) {
      var source = new RandomValues(seed).generateDataStreamSource(3);
      StoredType type = FlinkSerializationUtils.parseType(source.type());
      assertThat(type.hasFixedLength())
          .as("seed %d", seed)
          .isEqualTo(source.type().getLength() >= 0);
      for (int i = 0; i < 3; i++) {
        RandomValues.Sample sample = source.samples().get();
        byte[] bytes = FlinkSerializationUtils.serializeValue(source.type(), sample.value());
        ByteReader skipped = createShortReadReader(bytes);
        ByteReader read = createShortReadReader(bytes);

        decoder.skip(type, skipped);

        assertThat(Json.text(decoder.read(type, read)))
            .as("seed %d: %s", seed, type.typeName())
            .isEqualTo(Json.text(sample.expected()));
        assertThat(List.of(skipped.offset(), read.offset())).containsOnly((long) bytes.length);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("io.stateward.testdata.types.SerializerTestCases#createSelfDescribingCases")
  <T> void decodesOrRejectsMutatedInputConsistently(SerializerTestCase<T> testCase) {
    byte[] value = FlinkSerializationUtils.serializeValue(testCase.serializer(), testCase.value());
    byte[] snapshot = FlinkSerializationUtils.serializeSnapshot(testCase.serializer());
    StoredType originalType = FlinkSerializationUtils.parseType(snapshot);
    Random random = new Random(testCase.name().hashCode());
    int rejectedCount = 0;
    for (int i = 0; i < 1200; i++) {
      byte[] bytes = mutateBytes(value, random);
      StoredType type;
      try {
        type =
            i % 3 == 0
                ? FlinkSerializationUtils.parseType(mutateBytes(snapshot, random))
                : originalType;
        assertThat(type.typeName()).isNotEmpty();
        decoder.decode(type, createReader(bytes), ValueSink.CHECK);
      } catch (DamagedSnapshotException | UndecodableException _) {
        rejectedCount++;
        continue;
      }
      decoder.decode(
          type, createReader(bytes), new JsonSink(Json.generator(new ByteArrayOutputStream())));
      assertThat(Json.text(decoder.read(type, createReader(bytes)))).isNotEmpty();
    }
    assertThat(rejectedCount).isBetween(1, 1199);
  }

  @Test
  void reportsNonInsertRowKind() {
    var plain = new RowSerializer(new TypeSerializer<?>[] {IntSerializer.INSTANCE});
    var sql = new RowDataSerializer(new IntType());
    ObjectSink first = new ObjectSink();
    ObjectSink second = new ObjectSink();

    decoder.decode(
        FlinkSerializationUtils.parseType(plain),
        createReader(
            FlinkSerializationUtils.serializeValue(plain, Row.ofKind(RowKind.UPDATE_BEFORE, 1))),
        first);
    decoder.decode(
        FlinkSerializationUtils.parseType(sql),
        createReader(
            FlinkSerializationUtils.serializeValue(sql, GenericRowData.ofKind(RowKind.DELETE, 1))),
        second);

    assertThat(List.of(first.rowKind(), second.rowKind())).containsExactly("-U", "-D");
  }

  @Test
  void returnsInvalidUtf8SqlStringAsUndecoded() {
    var sql = new RowDataSerializer(new VarCharType(9), new IntType());
    byte[] row =
        FlinkSerializationUtils.serializeValue(
            sql, GenericRowData.of(StringData.fromBytes(new byte[] {-1}), 2));

    assertThat(Json.text(decoder.read(FlinkSerializationUtils.parseType(sql), createReader(row))))
        .isEqualTo("[{\"undecoded\":\"STRING\",\"base64\":\"/w==\"},2]");
    assertThat(decoder.takeFirstDecodeError()).hasMessageContaining("UTF-8");
  }

  @Test
  void returnsCyclicJavaObjectAsUndecoded() {
    ArrayList<Object> cycle = new ArrayList<>();
    cycle.add(cycle);
    cycle.add(cycle);

    Object value =
        decoder.read(
            Scalar.SERIALIZABLE,
            createReader(FlinkSerializationUtils.serializeValue(new JavaSerializer<>(), cycle)));

    assertThat(value).isInstanceOf(Undecoded.class);
  }

  @Test
  void rejectsValuesWithUnboundedExpansion() {
    StoredType zeroLengthElements =
        new StoredType.Sequence(StoredType.Sequence.Kind.LIST, Scalar.NOTHING);
    StoredType nulls = new StoredType.Avro("a", "{\"type\": \"array\", \"items\": \"null\"}");
    StoredType strings = new StoredType.Sql(new SqlType.Array(SqlType.Basic.STRING));
    ByteBuffer overlapping = ByteBuffer.allocate(28).putInt(24).order(ByteOrder.LITTLE_ENDIAN);
    overlapping.putInt(2).putInt(0).putLong(24).putLong(24);

    assertCorrupt(zeroLengthElements, new byte[] {0x7f, -1, -1, -1}, "zero-length elements");
    assertCorrupt(nulls, new byte[] {-1, -1, -1, -1, 7}, "Avro node count");
    assertCorrupt(strings, overlapping.array(), "overlap");
  }

  @Test
  void rejectsValueExceedingMaxDepth() {
    StoredType chain =
        new StoredType.Avro(
            "a",
            """
            {"type": "record", "name": "L", "fields": [{"name": "next", "type": ["L", "null"]}]}\
            """);

    assertThatThrownBy(() -> decoder.skip(chain, createReader(new byte[1 << 20])))
        .isInstanceOf(UndecodableException.class)
        .hasMessageContaining("nesting depth of 200");
  }

  private void assertCorrupt(StoredType type, byte[] bytes, String message) {
    assertThatThrownBy(() -> decoder.decode(type, createReader(bytes), ValueSink.CHECK))
        .isInstanceOf(DamagedSnapshotException.class)
        .hasMessageContaining(message);
  }

  /// Creates a reader of a stream that returns at most 3 bytes per read.
  private static ByteReader createShortReadReader(byte[] bytes) {
    var stream =
        new ByteArrayInputStream(bytes) {
          @Override
          public synchronized int read(byte[] target, int from, int length) {
            return super.read(target, from, Math.min(length, 3));
          }
        };
    return ByteReader.of("test", 0, stream, bytes.length);
  }

  private static byte[] mutateBytes(byte[] original, Random random) {
    byte[] bytes =
        Arrays.copyOf(
            original, random.nextInt(9) == 0 ? random.nextInt(original.length) : original.length);
    for (int mutationCount = random.nextInt(3);
        mutationCount > 0 && bytes.length > 0;
        mutationCount--) {
      bytes[random.nextInt(bytes.length)] =
          (byte) (random.nextBoolean() ? random.nextInt() : random.nextInt(5) - 1);
    }
    return bytes;
  }
}
