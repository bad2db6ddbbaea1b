package io.stateward.savepoint.row;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.type.Scalar;
import io.stateward.savepoint.type.StoredType;
import io.stateward.savepoint.value.FlinkSerializationUtils;
import io.stateward.savepoint.value.UserClasses;
import io.stateward.savepoint.value.ValueDecoder;
import java.util.List;
import java.util.Random;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple;
import org.apache.flink.api.java.tuple.Tuple6;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.Test;

class KeyGroupAssignerTest {
  @Test
  void matchesFlinkKeyGroupAssignment() {
    TypeSerializer<Tuple> tuples =
        Types.TUPLE(Types.STRING, Types.LONG, Types.INT, Types.SHORT, Types.BYTE, Types.BOOLEAN)
            .createSerializer(new SerializerConfigImpl());
    var rows =
        new RowDataSerializer(
            (RowType)
                DataTypes.ROW(
                        DataTypes.STRING(),
                        DataTypes.BIGINT(),
                        DataTypes.INT(),
                        DataTypes.SMALLINT(),
                        DataTypes.TINYINT(),
                        DataTypes.BOOLEAN(),
                        DataTypes.STRING())
                    .getLogicalType());
    Random random = new Random(1);
    for (int i = 0; i < 300; i++) {
      String text = "é".repeat(random.nextInt(3)) + "k".repeat(random.nextInt(16));
      var key =
          Tuple6.of(
              text,
              random.nextLong(),
              random.nextInt(),
              (short) random.nextInt(),
              (byte) random.nextInt(),
              random.nextBoolean());
      StringData string = StringData.fromString(text);
      var row = GenericRowData.of(string, key.f1, key.f2, key.f3, key.f4, key.f5, string);
      int maxParallelism = random.nextInt(1, 32_769);

      assertKeyGroupMatchesFlink(tuples, key, maxParallelism);
      assertKeyGroupMatchesFlink(rows, rows.toBinaryRow(row).copy(), maxParallelism);
    }
  }

  @Test
  void returnsEmptyForUnsupportedTypes() {
    StoredType caseClass = new StoredType.Tuple("scala.Tuple1", List.of(Scalar.LONG));

    assertThat(KeyGroupAssigner.of(caseClass, List.of(1L), 128)).isEmpty();
    assertThat(KeyGroupAssigner.of(Scalar.LONG, "1", 128)).isEmpty();
  }

  @Test
  void parsesKeyAsJsonOrString() {
    StoredType sqlKey = FlinkSerializationUtils.parseType(new RowDataSerializer(new IntType()));

    assertThat(JsonKeyMatcher.parseCandidateKeys("12", Scalar.STRING)).containsExactly(12L, "12");
    assertThat(JsonKeyMatcher.parseCandidateKeys("\"a b\"", Scalar.STRING)).containsExactly("a b");
    assertThat(JsonKeyMatcher.parseCandidateKeys("1 2", Scalar.STRING)).containsExactly("1 2");
    assertThat(JsonKeyMatcher.parseCandidateKeys("[1,", Scalar.STRING)).containsExactly("[1,");
    assertThat(JsonKeyMatcher.parseCandidateKeys("", Scalar.STRING)).containsExactly("");
    assertThat(JsonKeyMatcher.parseCandidateKeys("7", sqlKey)).contains(List.of(7L));
    assertThat(JsonKeyMatcher.parseCandidateKeys("[7]", sqlKey)).contains(List.of(7L));
  }

  private static <T> void assertKeyGroupMatchesFlink(
      TypeSerializer<T> serializer, T key, int maxParallelism) {
    StoredType type = FlinkSerializationUtils.parseType(serializer);
    Object decodedKey =
        new ValueDecoder(UserClasses.NONE)
            .read(
                type,
                FlinkSerializationUtils.createReader(
                    FlinkSerializationUtils.serializeValue(serializer, key)));

    assertThat(KeyGroupAssigner.of(type, decodedKey, maxParallelism))
        .as("%s", decodedKey)
        .hasValue(KeyGroupRangeAssignment.assignToKeyGroup(key, maxParallelism));
  }
}
