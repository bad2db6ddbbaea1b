package io.stateward.savepoint.convert;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.temporal.ChronoField.NANO_OF_SECOND;

import io.stateward.savepoint.convert.Atom.Family;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.type.Scalar;
import io.stateward.savepoint.type.StoredType;
import io.stateward.savepoint.value.ObjectSink;
import io.stateward.savepoint.value.Undecoded;
import io.stateward.savepoint.value.ValueDecoder;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/// The atoms of Flink's scalar and enum serializers.
final class SerializedScalars {
  private final ValueDecoder decoder;
  private final Workspace workspace;
  private final ObjectSink sink = new ObjectSink();

  SerializedScalars(ValueDecoder decoder, Workspace workspace) {
    this.decoder = decoder;
    this.workspace = workspace;
  }

  Atom createAtom(Scalar type) {
    return switch (type) {
      case BOOLEAN ->
          create(type, Family.BOOLEAN, (out, value) -> out.addNumber((Boolean) value ? 1 : 0, 1));
      case BYTE -> createInteger(type, Byte.BYTES);
      case SHORT -> createInteger(type, Short.BYTES);
      case INT -> createInteger(type, Integer.BYTES);
      case LONG -> createInteger(type, Long.BYTES);
      case SORTED_LONG ->
          create(
              type,
              Family.EXACT_NUMBER,
              (out, value) -> out.addNumber(Numbers.toInteger(value, 8) ^ Long.MIN_VALUE, 8));
      case FLOAT ->
          create(
              type,
              Family.FLOATING_POINT,
              (out, value) -> out.addNumber(Float.floatToIntBits(Numbers.toFloat(value)), 4));
      case DOUBLE ->
          create(
              type,
              Family.FLOATING_POINT,
              (out, value) -> out.addNumber(Double.doubleToLongBits(Numbers.toDouble(value)), 8));
      case CHAR -> create(type, Family.TEXT, (out, value) -> out.addNumber(toChar(value), 2));
      case STRING ->
          create(type, Family.TEXT, (out, value) -> addChars(out, (String) value, 1))
              .withNull(Slice.of((byte) 0));
      case STRING_VALUE ->
          create(type, Family.TEXT, (out, value) -> addChars(out, (String) value, 0));
      case UTF8 ->
          create(
              type,
              Family.TEXT,
              (out, value) -> out.addFramed(Slice.of(((String) value).getBytes(UTF_8))));
      case BYTES ->
          create(type, Family.BYTES, (out, value) -> out.addFramed(Slice.of((byte[]) value)));
      case BIG_INTEGER ->
          create(
                  type,
                  Family.EXACT_NUMBER,
                  (out, value) -> addBigInteger(out, Numbers.toBigInteger(value)))
              .withNull(parseHex("00000000"));
      case BIG_DECIMAL ->
          create(
                  type,
                  Family.EXACT_NUMBER,
                  (out, value) -> {
                    BigDecimal decimal = Numbers.toDecimal(value);
                    addBigInteger(out, decimal.unscaledValue());
                    out.addNumber(decimal.scale(), 4);
                  })
              .withNull(parseHex("00000000"));
      case DATE, SQL_DATE, SQL_TIME ->
          create(type, Family.INSTANT, (out, value) -> out.addNumber(toEpochMillis(value), 8))
              .withNull(parseHex("8000000000000000"));
      case SQL_TIMESTAMP ->
          createInstant(type, Instant::toEpochMilli).withNull(parseHex("800000000000000000000000"));
      case INSTANT ->
          createInstant(type, Instant::getEpochSecond)
              .withNull(parseHex("800000000000000080000000"));
      case LOCAL_DATE ->
          create(type, Family.DATE, (out, value) -> addDate(out, (LocalDate) value))
              .withNull(parseHex("800000008000"));
      case LOCAL_TIME ->
          create(type, Family.TIME, (out, value) -> addTime(out, (LocalTime) value))
              .withNull(parseHex("80800080000000"));
      case LOCAL_DATE_TIME ->
          create(
                  type,
                  Family.DATE_TIME,
                  (out, value) -> {
                    addDate(out, ((LocalDateTime) value).toLocalDate());
                    addTime(out, ((LocalDateTime) value).toLocalTime());
                  })
              .withNull(parseHex("80000000800080800080000000"));
      case VOID -> Atom.ofUninterpreted(type.typeName(), type).withNull(Slice.of((byte) 0));
      case VOID_NAMESPACE, GLOBAL_WINDOW, NOTHING, VARIANT, BITMAP, SERIALIZABLE ->
          Atom.ofUninterpreted(type.typeName(), type);
    };
  }

  Atom createEnum(StoredType.Enumeration type) {
    Map<String, Slice> encodings = new TreeMap<>();
    type.constants()
        .forEach((id, name) ->
            encodings.put(name, Slice.of(ByteBuffer.allocate(Integer.BYTES).putInt(id).array())));
    return Atom.ofEnum(
        type.typeName(),
        type.constants(),
        encodings.keySet(),
        value -> decode(type, value),
        encodings::get);
  }

  /// Returns the transcoder that sign-extends `source` to `target`, if that is a wider integer.
  static @Nullable Transcoder findWidening(Atom source, Atom target) {
    if (!(isInteger(source) && isInteger(target)) || source.capacity() > target.capacity()) {
      return null;
    }
    int sourceSize = source.capacity();
    int paddingSize = target.capacity() - sourceSize;
    return (bytes, from, length, out) -> {
      if (length != sourceSize) {
        return false;
      }
      int start = out.extend(paddingSize + sourceSize);
      byte[] array = out.array();
      for (int i = 0; i < paddingSize + sourceSize; i++) {
        array[start + i] =
            i < paddingSize ? (byte) (bytes[from] >> 7) : bytes[from + i - paddingSize];
      }
      return true;
    };
  }

  private static boolean isInteger(Atom atom) {
    return atom.format() instanceof Scalar type
        && List.of(Scalar.BYTE, Scalar.SHORT, Scalar.INT, Scalar.LONG).contains(type);
  }

  static char toChar(Object value) {
    String text = (String) value;
    return Numbers.requireExact(text.length() == 1, text).charAt(0);
  }

  static long toEpochMillis(Object value) {
    Instant instant = (Instant) value;
    Numbers.requirePrecision(instant.get(NANO_OF_SECOND), 3);
    return instant.toEpochMilli();
  }

  private Atom createInteger(Scalar type, int size) {
    return create(
            type,
            Family.EXACT_NUMBER,
            (out, value) -> out.addNumber(Numbers.toInteger(value, size), size))
        .withCapacity(size);
  }

  private Atom createInstant(Scalar type, ToLongFunction<Instant> ticks) {
    return create(
        type,
        Family.INSTANT,
        (out, value) ->
            out.addNumber(ticks.applyAsLong((Instant) value), 8)
                .addNumber(((Instant) value).get(NANO_OF_SECOND), 4));
  }

  private Atom create(Scalar type, Family family, BiConsumer<Workspace, Object> writer) {
    return new Atom(
        type.typeName(),
        family,
        type,
        value -> decode(type, value),
        plain -> {
          writer.accept(workspace.begin(), plain);
          return workspace.end();
        });
  }

  private @Nullable Object decode(StoredType type, Object value) {
    ByteReader in = workspace.open(value);
    decoder.decode(type, in, sink);
    if (sink.result() instanceof Undecoded) {
      throw in.newCorruptionException("invalid UTF-8");
    }
    return Workspace.requireEnd(in, sink.result());
  }

  private static void addChars(Workspace out, String text, int lengthOffset) {
    out.addVarInt(text.length() + lengthOffset);
    for (int i = 0; i < text.length(); i++) {
      out.addVarInt(text.charAt(i));
    }
  }

  private static void addBigInteger(Workspace out, BigInteger value) {
    int constantIndex = List.of(BigInteger.ZERO, BigInteger.ONE, BigInteger.TEN).indexOf(value);
    if (constantIndex >= 0) {
      out.addNumber(constantIndex + 1L, 4);
    } else {
      byte[] bytes = value.toByteArray();
      out.addNumber(bytes.length + 4L, 4).addSlice(Slice.of(bytes));
    }
  }

  private static void addDate(Workspace out, LocalDate date) {
    out.addNumber(date.getYear(), 4)
        .addNumber(date.getMonthValue(), 1)
        .addNumber(date.getDayOfMonth(), 1);
  }

  private static void addTime(Workspace out, LocalTime time) {
    out.addNumber(time.getHour(), 1)
        .addNumber(time.getMinute(), 1)
        .addNumber(time.getSecond(), 1)
        .addNumber(time.getNano(), 4);
  }

  private static Slice parseHex(String hex) {
    return Slice.of(HexFormat.of().parseHex(hex));
  }
}
