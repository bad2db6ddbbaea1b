package io.stateward.savepoint.convert;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.header.CompositeSnapshots;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.value.UserClasses;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshotSerializationUtil;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/// The direct encoding of CSV cells accepts only what [ValueEncoder] accepts, with the same bytes.
class CsvValueEncoderTest {
  /// The cells, separated by `|`. An empty one is tried both quoted and unquoted.
  private static final String CELLS =
      "|0|-0|-|+1|007| 1|1.0|1.000|1e3|127|128|-128|-129|32767|32768|2147483647|-2147483649"
          + "|999999999999999999|9223372036854775807|9223372036854775808|-9223372036854775808"
          + "|١|true|a|é|\u007f|😀|'=1|'a|a\\uD83D|a\\b|{\"a\":1}|[\"\\uD83D\"]"
          + "|{\"undecoded\":\"STRING\",\"base64\":\"/w==\"}|";

  private static final List<Integer> STRING_LENGTHS = List.of(126, 127, 128, 16_382, 16_383);

  /// A POJO whose fields get the types of a test.
  public static class Pair {
    public @Nullable Object first;
    public @Nullable Object second;
  }

  static List<TypeInformation<?>> listTypes() {
    return List.of(
        Types.STRING, Types.BYTE, Types.SHORT, Types.INT, Types.LONG, Types.DOUBLE, Types.BOOLEAN);
  }

  @ParameterizedTest
  @MethodSource("listTypes")
  void encodesNestedFieldsLikeValueEncoder(TypeInformation<?> type) throws IOException {
    TypeInformation<?> pojo =
        Types.POJO(Pair.class, Map.of("first", Types.TUPLE(type, Types.STRING), "second", type));

    int acceptedCount =
        compareEncoders(
            pojo,
            Map.of(List.of("second"), 0, List.of("first", "f1"), 1, List.of("first", "f0"), 0),
            (cell, text) -> createMap("second", cell, "first", createMap("f0", cell, "f1", text)));

    assertThat(acceptedCount).isPositive();
  }

  @Test
  void encodesScalarsLikeValueEncoder() throws IOException {
    for (TypeInformation<?> type : List.of(Types.STRING, Types.INT, Types.LONG)) {
      assertThat(compareEncoders(type, Map.of(List.of(), 0), (cell, _) -> cell)).isGreaterThan(5);
    }
  }

  @Test
  void requiresExactlyTheFieldsOfTheType() throws IOException {
    ValueEncoder encoder = createEncoder(Types.TUPLE(Types.INT, Types.INT));

    assertThat(encoder.findCsvEncoder(Map.of(List.of("f0"), 0))).isNull();
    assertThat(encoder.findCsvEncoder(Map.of(List.of("f0"), 0, List.of("f1", "x"), 1))).isNull();
    assertThat(encoder.findCsvEncoder(Map.of(List.of("f0"), 0, List.of("f1"), 1, List.of("f2"), 2)))
        .isNull();
  }

  /// Returns how many cells the direct encoder accepts. A record has a cell and a constant string.
  private static int compareEncoders(
      TypeInformation<?> type,
      Map<List<String>, Integer> cellOffsets,
      BiFunction<@Nullable Object, @Nullable Object, @Nullable Object> valueFactory)
      throws IOException {
    ValueEncoder encoder = createEncoder(type);
    CsvValueEncoder direct = requireNonNull(encoder.findCsvEncoder(cellOffsets));
    CsvCells cells = createRecords();
    int acceptedCount = 0;
    for (int index = 0; index < cells.getCellCount(); index += 2) {
      var actual = new GrowableByteArray();
      var expected = new GrowableByteArray();
      if (direct.tryEncodeValue(cells, index, actual)) {
        Object value = valueFactory.apply(cells.getValue(index), cells.getValue(index + 1));
        encoder.encodeValue(value, null, expected);
        acceptedCount++;
      }
      assertThat(actual.toByteArray()).as(cells.getText(index)).isEqualTo(expected.toByteArray());
    }
    return acceptedCount;
  }

  private static CsvCells createRecords() {
    var cells = new CsvCells();
    for (String text : CELLS.split("\\|", -1)) {
      addRecord(text, cells);
    }
    STRING_LENGTHS.forEach(length -> addRecord("x".repeat(length), cells));
    return cells;
  }

  private static void addRecord(String text, CsvCells cells) {
    cells.addCell(text.toCharArray(), 0, text.length(), cells.getCellCount() == 0);
    cells.addCell(new char[] {'t'}, 0, 1, false);
  }

  private static Map<String, @Nullable Object> createMap(
      String firstName, @Nullable Object first, String secondName, @Nullable Object second) {
    Map<String, @Nullable Object> fields = new HashMap<>();
    fields.put(firstName, first);
    fields.put(secondName, second);
    return fields;
  }

  private static ValueEncoder createEncoder(TypeInformation<?> type) throws IOException {
    var snapshot = new DataOutputSerializer(256);
    TypeSerializerSnapshotSerializationUtil.writeSerializerSnapshot(
        snapshot, type.createSerializer(new SerializerConfigImpl()).snapshotConfiguration());
    return new ValueEncoder(
            CompositeSnapshots.parseSnapshot(snapshot.getCopyOfBuffer()), UserClasses.NONE, false)
        .rejectUnverifiedNulls();
  }
}
