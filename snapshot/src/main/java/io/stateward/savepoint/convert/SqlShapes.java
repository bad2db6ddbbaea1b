package io.stateward.savepoint.convert;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.temporal.ChronoField.NANO_OF_SECOND;

import io.stateward.savepoint.convert.Atom.Family;
import io.stateward.savepoint.convert.BinaryCodecs.WideTimestamp;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.type.SqlDeclaration;
import io.stateward.savepoint.type.SqlType;
import io.stateward.savepoint.type.StoredType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/// Creates the shapes of Flink SQL's types, with the encoded values of [BinaryCodecs].
final class SqlShapes {
  private static final int NANOS_PER_MILLI = 1_000_000;
  private static final List<SqlType.Basic> INTEGER_TYPES =
      List.of(
          SqlType.Basic.TINYINT, SqlType.Basic.SMALLINT, SqlType.Basic.INT, SqlType.Basic.BIGINT);

  private final Workspace workspace;
  private final BinaryCodecs codecs;
  private final Function<StoredType, Shape> rawShapes;

  SqlShapes(Workspace workspace, Function<StoredType, Shape> rawShapes) {
    this.workspace = workspace;
    this.codecs = new BinaryCodecs(workspace);
    this.rawShapes = rawShapes;
  }

  static boolean isRow(Shape shape) {
    return SqlType.Row.class.equals(shape.format());
  }

  static boolean isRaw(Shape shape) {
    return SqlType.Raw.class.equals(shape.format());
  }

  /// Whether the slots `source` and `target` hold integers, and every value of `source` fits.
  static boolean isIntegerWidening(Shape source, Shape target) {
    return source instanceof NullableSlot from
        && target instanceof NullableSlot to
        && from.inner().format() instanceof SqlType.Basic fromType
        && to.inner().format() instanceof SqlType.Basic toType
        && INTEGER_TYPES.contains(fromType)
        && INTEGER_TYPES.indexOf(toType) >= INTEGER_TYPES.indexOf(fromType);
  }

  /// Creates the shape of a value in the format of its own serializer, instead of a slot.
  Shape createRoot(SqlType type, SqlDeclaration declaration, boolean isProjected) {
    Shape content = createShape(type, declaration, isProjected);
    return switch (type) {
      case SqlType.Timestamp timestamp when !timestamp.isCompact() ->
          Wrapper.of(
              content,
              WideTimestamp.class,
              value -> {
                ByteReader in = workspace.open(value);
                return Workspace.requireEnd(in, new WideTimestamp(in.readLong(), in.readInt()));
              },
              value -> {
                WideTimestamp time = (WideTimestamp) value;
                return workspace
                    .begin()
                    .addNumber(time.millis(), 8)
                    .addNumber(time.nanosOfMillisecond(), 4)
                    .end();
              });
      case SqlType.Timestamp _ -> createWord(content, Long.BYTES);
      case SqlType.Decimal decimal when decimal.isCompact() -> createWord(content, Long.BYTES);
      case SqlType.Basic _ -> createWord(content, Integer.BYTES);
      default -> new Framed(content, workspace);
    };
  }

  private Shape createWord(Shape content, int size) {
    return Wrapper.of(
        content,
        List.of(Long.class, size),
        value -> {
          ByteReader in = workspace.open(value);
          return Workspace.requireEnd(in, size == Long.BYTES ? in.readLong() : (long) in.readInt());
        },
        value -> workspace.begin().addNumber((Long) value, size).end());
  }

  private Shape createShape(SqlType type, SqlDeclaration declaration, boolean isProjected) {
    String name = type.typeName();
    return switch (type) {
      case SqlType.Basic basic -> createBasic(basic, declaration.maxLength());
      case SqlType.Decimal decimal -> createDecimal(decimal);
      case SqlType.Timestamp timestamp -> createTimestamp(timestamp);
      case SqlType.Raw(StoredType value) ->
          Wrapper.of(rawShapes.apply(value), SqlType.Raw.class, bytes -> bytes, bytes -> bytes);
      case SqlType.Array(SqlType element) ->
          new Container.Repeated(
              name,
              SqlType.Array.class,
              createSlots(List.of(element), declaration),
              false,
              codecs.createArray(element));
      case SqlType.Mapping(SqlType key, SqlType value) ->
          new Container.Repeated(
              name,
              SqlType.Mapping.class,
              createSlots(List.of(key, value), declaration),
              true,
              codecs.createMap(key, value));
      case SqlType.Row row -> {
        List<String> names = row.names().isEmpty() ? declaration.names() : row.names();
        yield new Container.Struct(
            name,
            SqlType.Row.class,
            !names.isEmpty(),
            () -> Member.listOf(names, createSlots(row.fields(), declaration)),
            codecs.createRow(row.fields(), isProjected));
      }
    };
  }

  private List<Shape> createSlots(List<SqlType> types, SqlDeclaration parent) {
    return IntStream.range(0, types.size())
        .<Shape>mapToObj(i ->
            new NullableSlot(
                createShape(types.get(i), parent.getChild(i), false),
                parent.getChild(i).nullable()))
        .toList();
  }

  private static Atom createBasic(SqlType.Basic type, int maxLength) {
    int size = type.getSlotWidth();
    return switch (type) {
      case BOOLEAN ->
          createFixed(type, Family.BOOLEAN, word -> word != 0, value -> (Boolean) value ? 1 : 0);
      case TINYINT, SMALLINT, INT, BIGINT ->
          createFixed(
              type, Family.EXACT_NUMBER, word -> word, value -> Numbers.toInteger(value, size));
      case FLOAT ->
          createFixed(
              type,
              Family.FLOATING_POINT,
              word -> Float.intBitsToFloat((int) word),
              value -> Float.floatToIntBits(Numbers.toFloat(value)));
      case DOUBLE ->
          createFixed(
              type,
              Family.FLOATING_POINT,
              Double::longBitsToDouble,
              value -> Double.doubleToLongBits(Numbers.toDouble(value)));
      case DATE ->
          createFixed(
              type,
              Family.DATE,
              LocalDate::ofEpochDay,
              value -> Math.toIntExact(((LocalDate) value).toEpochDay()));
      case TIME ->
          createFixed(
              type,
              Family.TIME,
              word -> LocalTime.ofNanoOfDay(word * NANOS_PER_MILLI),
              value -> {
                Numbers.requirePrecision(((LocalTime) value).get(NANO_OF_SECOND), 3);
                return ((LocalTime) value).toNanoOfDay() / NANOS_PER_MILLI;
              });
      case STRING ->
          new Atom(
                  maxLength == Integer.MAX_VALUE ? "STRING" : "VARCHAR(" + maxLength + ")",
                  Family.TEXT,
                  type,
                  value -> new String(((Slice) value).toByteArray(), UTF_8),
                  value -> {
                    String text = (String) value;
                    return Numbers.requireExact(
                        text.codePointCount(0, text.length()) <= maxLength,
                        Slice.of(text.getBytes(UTF_8)));
                  })
              .withCapacity(maxLength);
      case BYTES ->
          new Atom(
                  maxLength == Integer.MAX_VALUE ? "BYTES" : "VARBINARY(" + maxLength + ")",
                  Family.BYTES,
                  type,
                  value -> ((Slice) value).toByteArray(),
                  value ->
                      Numbers.requireExact(
                          ((byte[]) value).length <= maxLength, Slice.of((byte[]) value)))
              .withCapacity(maxLength);
      case INTERVAL_YEAR_TO_MONTH, INTERVAL_DAY_TO_SECOND, NULL, VARIANT, BITMAP ->
          Atom.ofUninterpreted(type.typeName(), type);
    };
  }

  private static Atom createFixed(
      SqlType.Basic type,
      Family family,
      LongFunction<Object> decoder,
      ToLongFunction<Object> encoder) {
    return new Atom(
        type.typeName(), family, type, value -> decoder.apply((Long) value), encoder::applyAsLong);
  }

  private static Atom createDecimal(SqlType.Decimal type) {
    return new Atom(
            type.typeName(),
            Family.EXACT_NUMBER,
            List.of(SqlType.Decimal.class, type.isCompact(), type.scale()),
            value ->
                value instanceof Slice bytes
                    ? new BigDecimal(
                        new BigInteger(bytes.bytes, bytes.from, bytes.length), type.scale())
                    : BigDecimal.valueOf((Long) value, type.scale()),
            value -> {
              BigInteger unscaled = Numbers.toUnscaled(value, type.precision(), type.scale());
              return type.isCompact()
                  ? (Object) unscaled.longValue()
                  : Slice.of(unscaled.toByteArray());
            })
        .withCapacity(type.precision());
  }

  private static Atom createTimestamp(SqlType.Timestamp type) {
    return new Atom(
            type.typeName(),
            type.isInstant() ? Family.INSTANT : Family.DATE_TIME,
            List.of(SqlType.Timestamp.class, type.isCompact(), type.isInstant()),
            value -> {
              Instant instant =
                  value instanceof WideTimestamp(long millis, int nanos)
                      ? Instant.ofEpochMilli(millis).plusNanos(nanos)
                      : Instant.ofEpochMilli((Long) value);
              return type.isInstant() ? instant : LocalDateTime.ofInstant(instant, ZoneOffset.UTC);
            },
            value -> {
              Instant instant =
                  type.isInstant()
                      ? (Instant) value
                      : ((LocalDateTime) value).toInstant(ZoneOffset.UTC);
              int nanos = Numbers.requirePrecision(instant.get(NANO_OF_SECOND), type.precision());
              return type.isCompact()
                  ? (Object) instant.toEpochMilli()
                  : new WideTimestamp(instant.toEpochMilli(), nanos % NANOS_PER_MILLI);
            })
        .withCapacity(type.precision());
  }
}
