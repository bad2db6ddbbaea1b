package io.stateward.savepoint.type;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.DamagedSnapshotException;
import io.stateward.savepoint.value.FlinkSerializationUtils;
import io.stateward.testdata.types.PackedPointSerializer;
import io.stateward.testdata.types.SerializerTestCase;
import io.stateward.testdata.types.SerializerTestCases;
import io.stateward.testdata.types.UserTypes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.ttl.TtlStateFactory.TtlSerializer;
import org.junit.jupiter.api.Test;

class SerializerSnapshotReaderTest {
  @Test
  void formatsTypeNamesAndDefinitions() {
    Map<String, StoredType> types =
        Stream.concat(
                SerializerTestCases.createSelfDescribingCases().stream(),
                SerializerTestCases.createOpaqueCases().stream())
            .collect(
                Collectors.toMap(
                    SerializerTestCase::name,
                    testCase -> FlinkSerializationUtils.parseType(testCase.serializer())));

    assertThat(
            Stream.of("string", "long", "tuple", "int-map", "objects", "sql-map", "pojo")
                .map(name -> types.get(name).typeName()))
        .containsExactly(
            "String",
            "Long",
            "Tuple2<String, List<Integer>>",
            "Map<Integer, String>",
            "Integer[]",
            "MAP<STRING, INT>",
            UserTypes.Account.class.getName());
    assertThat(types.get("kryo-in-tuple").findKryoClasses())
        .containsExactly(UserTypes.Session.class.getName());
    assertThat(TypeDefinitionFormatter.formatType(types.get("pojo")))
        .isEqualTo(TypeDefinitionFormatter.formatType(types.get("registered-subclass")))
        .contains("(id Long, nickname String, tier ", "(FREE, PAID)");
  }

  @Test
  void detectsTtlInMapValues() {
    var ttl = new TtlSerializer<>(LongSerializer.INSTANCE, StringSerializer.INSTANCE);

    StoredType type =
        FlinkSerializationUtils.parseType(new MapSerializer<>(LongSerializer.INSTANCE, ttl));

    assertThat(type.hasTtl()).isTrue();
    assertThat(type.typeName()).isEqualTo("Map<Long, String>");
  }

  /// The test header alternates names and serializer snapshots, like a Flink state header.
  @Test
  void findsPayloadLengthsOfUnknownSnapshots() throws IOException {
    var custom = new PackedPointSerializer();
    for (int seed = 0; seed < 100; seed++) {
      Random random = new Random(seed);
      List<byte[]> snapshots = new ArrayList<>();
      var header = new DataOutputSerializer(64);
      for (int i = 0; i < 12; i++) {
        snapshots.add(
            switch (random.nextInt(4)) {
              case 0 -> FlinkSerializationUtils.serializeSnapshot(LongSerializer.INSTANCE);
              case 1 ->
                  FlinkSerializationUtils.serializeSnapshot(new MapSerializer<>(custom, custom));
              default -> generateUnknownSnapshot(random);
            });
        header.writeUTF("state-" + i);
        header.write(snapshots.getLast());
      }
      ByteReader in = FlinkSerializationUtils.createReader(header.getCopyOfBuffer());

      List<byte[]> read =
          SerializerSnapshotReader.readHeader(
              in,
              header.length(),
              reader ->
                  Stream.generate(() -> in.readUtf())
                      .limit(12)
                      .map(_ -> reader.readSnapshot().bytes())
                      .toList());

      assertThat(read).as("seed %d", seed).containsExactlyElementsOf(snapshots);
    }
  }

  @Test
  void rejectsTypesExceedingMaxDepth() {
    TypeSerializer<?> serializer = LongSerializer.INSTANCE;
    for (int depth = 0; depth <= SerializerSnapshotParser.MAX_DEPTH; depth++) {
      serializer = new ListSerializer<>(serializer);
    }
    byte[] snapshot = FlinkSerializationUtils.serializeSnapshot(serializer);

    assertThatThrownBy(() -> FlinkSerializationUtils.parseType(snapshot))
        .isInstanceOf(DamagedSnapshotException.class)
        .hasMessageContaining("nesting depth of 100");
  }

  private static byte[] generateUnknownSnapshot(Random random) throws IOException {
    byte[] payload = new byte[random.nextInt(3) == 0 ? 0 : random.nextInt(3000)];
    random.nextBytes(payload);
    var out = new DataOutputSerializer(64);
    out.writeInt(2);
    out.writeUTF("com.example.LongSerializerSnapshot");
    out.writeInt(random.nextInt(5));
    out.write(payload);
    return out.getCopyOfBuffer();
  }
}
