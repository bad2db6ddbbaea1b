package io.stateward.testdata.types;

import static io.stateward.testdata.types.SerializerTestCase.createTestCase;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Period;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.conversion.DataStructureConverters;
import org.apache.flink.table.runtime.typeutils.ExternalSerializer;
import org.apache.flink.table.runtime.typeutils.InternalSerializers;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;
import org.apache.flink.types.bitmap.Bitmap;
import org.apache.flink.types.variant.Variant;
import org.apache.flink.types.variant.VariantBuilder;
import org.jspecify.annotations.Nullable;

/// Test cases for Flink SQL's types, in the binary formats that its operators store.
final class SqlSerializerTestCases {
  private record Column(DataType type, @Nullable Object value, String json) {}

  private SqlSerializerTestCases() {}

  static List<SerializerTestCase<?>> createAllCases() {
    List<Column> columns = createColumns();
    DataType row = DataTypes.ROW(columns.stream().map(Column::type).toArray(DataType[]::new));
    DataType namedRowType =
        DataTypes.ROW(
            DataTypes.FIELD("n", DataTypes.INT()), DataTypes.FIELD("d", DataTypes.DATE()));
    return List.of(
        createInternalCase(
            "sql-row",
            row,
            Row.of(columns.stream().map(Column::value).toArray()),
            columns.stream().map(Column::json).collect(Collectors.joining(",", "[", "]"))),
        createInternalCase(
            "sql-array", DataTypes.ARRAY(DataTypes.STRING()), new String[] {"x"}, "['x']"),
        createInternalCase(
            "sql-map",
            DataTypes.MAP(DataTypes.STRING(), DataTypes.INT()),
            Map.of("k", 1),
            "{'k':1}"),
        createInternalCase(
            "sql-decimal", DataTypes.DECIMAL(30, 1), new BigDecimal("-2.5"), "'-2.5'"),
        createInternalCase("sql-string", DataTypes.STRING(), "ünï", "'ünï'"),
        createInternalCase("sql-variant", DataTypes.VARIANT(), Variant.newBuilder().of("v"), "'v'"),
        createTestCase(
            "named-row",
            ExternalSerializer.<Object, Row>of(namedRowType),
            Row.of(1, LocalDate.EPOCH),
            "{'n':1,'d':'1970-01-01'}"));
  }

  private static SerializerTestCase<Object> createInternalCase(
      String name, DataType type, Object value, String json) {
    var converter = DataStructureConverters.getConverter(type);
    converter.open(SqlSerializerTestCases.class.getClassLoader());
    TypeSerializer<Object> serializer = InternalSerializers.create(type.getLogicalType());
    return createTestCase(name, serializer, converter.toInternal(value), json);
  }

  private static List<Column> createColumns() {
    LocalDateTime noon = LocalDateTime.of(2024, 2, 29, 12, 0, 1, 123_456_789);
    String maxPrecisionDecimal = "-1234567890123456789012345678.9012345678";
    VariantBuilder variants = Variant.newBuilder();
    Variant variant =
        variants
            .object()
            .add("a", variants.array().add(variants.of(300)).add(variants.ofNull()).build())
            .add("d", variants.of(new BigDecimal(maxPrecisionDecimal)))
            .add("t", variants.of(Instant.EPOCH))
            .build();
    DataType point =
        DataTypes.STRUCTURED(
            UserTypes.Point.class,
            DataTypes.FIELD("x", DataTypes.INT().notNull().bridgedTo(int.class)),
            DataTypes.FIELD("y", DataTypes.INT().notNull().bridgedTo(int.class)));
    return List.of(
        new Column(DataTypes.BOOLEAN(), true, "true"),
        new Column(DataTypes.TINYINT(), (byte) -1, "-1"),
        new Column(DataTypes.SMALLINT(), (short) -2, "-2"),
        new Column(DataTypes.INT(), -3, "-3"),
        new Column(DataTypes.BIGINT(), Long.MIN_VALUE, "-9223372036854775808"),
        new Column(DataTypes.FLOAT(), 1.5f, "1.5"),
        new Column(DataTypes.DOUBLE(), 2.25, "2.25"),
        new Column(DataTypes.INT(), null, "null"),
        new Column(DataTypes.CHAR(7), "1234567", "'1234567'"),
        new Column(DataTypes.STRING(), "longer than a slot ✓", "'longer than a slot ✓'"),
        new Column(DataTypes.BYTES(), new byte[] {1, 2}, "{'base64':'AQI='}"),
        new Column(DataTypes.DECIMAL(5, 2), new BigDecimal("1.50"), "'1.50'"),
        new Column(
            DataTypes.DECIMAL(38, 10),
            new BigDecimal(maxPrecisionDecimal),
            "'" + maxPrecisionDecimal + "'"),
        new Column(DataTypes.DATE(), LocalDate.of(1969, 12, 31), "'1969-12-31'"),
        new Column(DataTypes.TIME(3), LocalTime.of(1, 2, 3, 4_000_000), "'01:02:03.004'"),
        new Column(DataTypes.TIMESTAMP(3), noon.withNano(0), "'2024-02-29T12:00:01'"),
        new Column(DataTypes.TIMESTAMP(9), noon, "'2024-02-29T12:00:01.123456789'"),
        new Column(DataTypes.TIMESTAMP_LTZ(6), Instant.EPOCH, "'1970-01-01T00:00:00Z'"),
        new Column(DataTypes.INTERVAL(DataTypes.MONTH()), Period.ofMonths(14), "14"),
        new Column(DataTypes.INTERVAL(DataTypes.SECOND(3)), Duration.ofSeconds(2), "2000"),
        new Column(DataTypes.ARRAY(DataTypes.SMALLINT()), new Short[] {1, null, 3}, "[1,null,3]"),
        new Column(
            DataTypes.MAP(DataTypes.INT(), DataTypes.ARRAY(DataTypes.STRING())),
            Map.of(1, new String[] {"more than seven"}),
            "[{'key':1,'value':['more than seven']}]"),
        new Column(DataTypes.MULTISET(DataTypes.STRING()), Map.of("twice", 2), "{'twice':2}"),
        new Column(DataTypes.ROW(DataTypes.STRING(), DataTypes.INT()), Row.of("in", 1), "['in',1]"),
        new Column(point, new UserTypes.Point(5, 6), "{'x':5,'y':6}"),
        new Column(DataTypes.RAW(String.class, StringSerializer.INSTANCE), "raw", "'raw'"),
        new Column(
            DataTypes.VARIANT(),
            variant,
            "{'a':[300,null],'d':'" + maxPrecisionDecimal + "','t':'1970-01-01T00:00:00Z'}"),
        new Column(DataTypes.BITMAP(), Bitmap.fromArray(new int[] {1, -1}), "[1,4294967295]"));
  }
}
