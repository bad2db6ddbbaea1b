package io.stateward.savepoint.value;

import static io.stateward.savepoint.value.ValueSink.DISCARD;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.type.JavaSerializationParser;
import io.stateward.savepoint.type.Scalar;
import io.stateward.savepoint.type.VarInts;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/// Decodes the [Scalar] types.
final class ScalarDecoder {
  /// Limits a number to about 150,000 digits, because decimal formatting takes superlinear time.
  private static final int MAX_NUMBER_BYTES = 64 * 1024;

  private ScalarDecoder() {}

  static void decode(Scalar type, ByteReader in, ValueSink sink, ValueDecoder decoder) {
    switch (type) {
      case LONG -> sink.writeLong(in.readLong());
      case INT -> sink.writeLong(in.readInt());
      case BOOLEAN -> sink.writeBoolean(ValueDecoder.readFlag(in));
      case VOID, VOID_NAMESPACE -> {
        in.readByte();
        sink.writeNull();
      }
      case STRING -> {
        int length = VarInts.read(in);
        if (length == 0) {
          sink.writeNull();
        } else {
          decodeChars(length - 1, in, sink);
        }
      }
      default -> decodeUncommonType(type, in, sink, decoder);
    }
  }

  /// Separate from [#decode], so that the code for common types is small enough to be inlined.
  private static void decodeUncommonType(
      Scalar type, ByteReader in, ValueSink sink, ValueDecoder decoder) {
    switch (type) {
      case LONG, INT, BOOLEAN, VOID, VOID_NAMESPACE, STRING -> throw new AssertionError(type);
      case BYTE -> sink.writeLong(in.readByte());
      case SHORT -> sink.writeLong(in.readShort());
      case SORTED_LONG -> sink.writeLong(in.readLong() ^ Long.MIN_VALUE);
      case FLOAT -> sink.writeFloat(in.readFloat());
      case DOUBLE -> sink.writeDouble(in.readDouble());
      case CHAR -> sink.writeString(String.valueOf(in.readChar()));
      case STRING_VALUE -> decodeChars(VarInts.read(in), in, sink);
      case NOTHING -> sink.writeNull();
      case GLOBAL_WINDOW -> {
        in.readByte();
        sink.writeString("GlobalWindow");
      }
      case UTF8, BYTES, BITMAP -> {
        int length = in.readCount(1);
        int from = in.consumeBytes(length);
        switch (type) {
          case UTF8 -> decodeUtf8(in.array(), from, length, sink, decoder);
          case BYTES -> sink.writeBytes(in.array(), from, length);
          default -> BitmapDecoder.decode(new BoundedByteRange(in, from, length), sink);
        }
      }
      case VARIANT -> {
        int valueLength = in.readCount(1);
        int length = valueLength + in.readCount(1);
        BoundedByteRange valueAndMetadata =
            new BoundedByteRange(in, in.consumeBytes(length), length);
        VariantDecoder.decode(
            valueAndMetadata.sliceFrom(valueLength),
            valueAndMetadata.sliceRange(0, valueLength),
            sink,
            decoder);
      }
      case BIG_INTEGER -> writeScalarOrNull(readBigInteger(in), sink);
      case BIG_DECIMAL -> {
        BigInteger unscaled = readBigInteger(in);
        writeScalarOrNull(unscaled == null ? null : new BigDecimal(unscaled, in.readInt()), sink);
      }
      case DATE, SQL_DATE, SQL_TIME -> {
        long millis = in.readLong();
        writeScalarOrNull(millis == Long.MIN_VALUE ? null : Instant.ofEpochMilli(millis), sink);
      }
      case SQL_TIMESTAMP -> decodeInstant(in.readLong(), 1000, in, sink);
      case INSTANT -> decodeInstant(in.readLong(), 1, in, sink);
      case LOCAL_DATE -> writeScalarOrNull(readLocalDate(in), sink);
      case LOCAL_TIME -> writeScalarOrNull(readLocalTime(in), sink);
      case LOCAL_DATE_TIME -> {
        LocalDate date = readLocalDate(in);
        LocalTime time = readLocalTime(in);
        writeScalarOrNull(date == null || time == null ? null : date.atTime(time), sink);
      }
      case SERIALIZABLE -> decodeSerializable(in, sink, decoder);
    }
  }

  /// Each UTF-16 unit is a variable-length integer, so ASCII text needs no conversion.
  private static void decodeChars(int count, ByteReader in, ValueSink sink) {
    int from = in.consumeBytes(count);
    if (isAscii(in.array(), from, count)) {
      sink.writeAscii(in.array(), from, count);
    } else {
      in.rewind(in.offset() - count);
      sink.writeString(VarInts.readChars(in, count));
    }
  }

  /// Writes invalid UTF-8 as undecoded bytes. It can occur because SQL casts any bytes to a string.
  static void decodeUtf8(byte[] bytes, int from, int length, ValueSink sink, ValueDecoder decoder) {
    if (DISCARD.equals(sink) || isAscii(bytes, from, length)) {
      sink.writeAscii(bytes, from, length);
      return;
    }
    String text = decodeStrictUtf8(bytes, from, length);
    if (text != null) {
      sink.writeString(text);
    } else {
      decoder.writeUndecoded(
          new UndecodableException("STRING", "invalid UTF-8"), bytes, from, length, sink);
    }
  }

  static @Nullable String decodeStrictUtf8(byte[] bytes, int from, int length) {
    String text = new String(bytes, from, length, UTF_8);
    if (text.indexOf('\uFFFD') < 0) {
      return text;
    }
    byte[] reencoded = text.getBytes(UTF_8);
    return Arrays.equals(reencoded, 0, reencoded.length, bytes, from, from + length) ? text : null;
  }

  private static boolean isAscii(byte[] bytes, int from, int length) {
    int bits = 0;
    for (int i = from; i < from + length; i++) {
      bits |= bytes[i];
    }
    return bits >= 0;
  }

  private static @Nullable BigInteger readBigInteger(ByteReader in) {
    int code = in.readInt();
    return switch (code) {
      case 0 -> null;
      case 1 -> BigInteger.ZERO;
      case 2 -> BigInteger.ONE;
      case 3 -> BigInteger.TEN;
      default -> toBigInteger(new BoundedByteRange(in, in.consumeBytes(code - 4), code - 4));
    };
  }

  /// Decodes `region` as a big-endian two's complement integer.
  static BigInteger toBigInteger(BoundedByteRange region) {
    if (region.length() == 0 || region.length() > MAX_NUMBER_BYTES) {
      throw region.newCorruptionException(
          "invalid big integer length " + region.length() + ": expected 1 to " + MAX_NUMBER_BYTES);
    }
    return new BigInteger(region.array(), region.start(), region.length());
  }

  /// Reads the nanosecond-of-second field, which replaces the fractional second of `ticks`.
  private static void decodeInstant(long ticks, int ticksPerSecond, ByteReader in, ValueSink sink) {
    int nanos = in.readInt();
    if (ticks == Long.MIN_VALUE) {
      sink.writeNull();
    } else if (nanos < 0 || nanos > 999_999_999) {
      throw in.newCorruptionException(
          "invalid nanosecond of second " + nanos + ": expected 0 to 999999999");
    } else {
      sink.writeScalar(Instant.ofEpochSecond(Math.floorDiv(ticks, ticksPerSecond), nanos));
    }
  }

  private static @Nullable LocalDate readLocalDate(ByteReader in) {
    int year = in.readInt();
    int month = in.readByte();
    int day = in.readByte();
    return year == Integer.MIN_VALUE ? null : LocalDate.of(year, month, day);
  }

  private static @Nullable LocalTime readLocalTime(ByteReader in) {
    int hour = in.readByte();
    int minute = in.readByte();
    int second = in.readByte();
    int nanos = in.readInt();
    return hour == Byte.MIN_VALUE ? null : LocalTime.of(hour, minute, second, nanos);
  }

  private static void decodeSerializable(ByteReader in, ValueSink sink, ValueDecoder decoder) {
    long start = in.mark();
    try {
      Object parsed = JavaSerializationParser.read(in);
      if (DISCARD.equals(sink)) {
        return;
      }
      int length = (int) (in.offset() - start);
      try {
        ObjectWalker.walk(parsed, length, DISCARD);
      } catch (UndecodableException e) {
        decoder.writeUndecoded(e, in.array(), in.indexOf(start), length, sink);
        return;
      }
      ObjectWalker.walk(parsed, length, sink);
    } finally {
      in.releaseMark(start);
    }
  }

  private static void writeScalarOrNull(@Nullable Object value, ValueSink sink) {
    if (value == null) {
      sink.writeNull();
    } else {
      sink.writeScalar(value);
    }
  }
}
