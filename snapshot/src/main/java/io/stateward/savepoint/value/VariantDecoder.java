package io.stateward.savepoint.value;

import io.stateward.savepoint.value.ValueSink.Container;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;

/// Decodes a `VARIANT`, which Flink stores in Apache Parquet's variant encoding: a dictionary of
/// field names, and a tree whose nodes each start with a byte of type and sizes.
final class VariantDecoder {
  private final BoundedByteRange dictionary;
  private final ValueSink sink;
  private final ValueDecoder decoder;

  /// Detects overlapping nodes from malicious offsets: each valid node uses at least one distinct
  /// byte.
  private long remainingBytes;

  private VariantDecoder(
      BoundedByteRange dictionary, int length, ValueSink sink, ValueDecoder decoder) {
    this.dictionary = dictionary;
    this.remainingBytes = length;
    this.sink = sink;
    this.decoder = decoder;
  }

  static void decode(
      BoundedByteRange dictionary, BoundedByteRange value, ValueSink sink, ValueDecoder decoder) {
    if (!ValueSink.DISCARD.equals(sink)) {
      new VariantDecoder(dictionary, value.length(), sink, decoder).decodeNode(value, 0);
    }
  }

  private void decodeNode(BoundedByteRange node, int depth) {
    consumeBytes(node, 1);
    if (depth > ObjectWalker.MAX_DEPTH) {
      throw new UndecodableException("VARIANT", ObjectWalker.DEPTH_LIMIT_MESSAGE);
    }
    int header = (int) node.getUnsigned(0, 1);
    int info = header >> 2;
    BoundedByteRange body = node.sliceFrom(1);
    switch (header & 3) {
      case 0 -> decodePrimitive(info, body);
      case 1 -> decodeString(body.sliceRange(0, info));
      case 2 ->
          decodeContainer(Container.OBJECT, body, info & 16, (info >> 2 & 3) + 1, info, depth);
      default -> decodeContainer(Container.LIST, body, info & 4, 0, info, depth);
    }
  }

  private void decodeContainer(
      Container kind, BoundedByteRange body, int largeFlag, int idSize, int info, int depth) {
    int countSize = largeFlag != 0 ? 4 : 1;
    int offsetSize = (info & 3) + 1;
    long count = body.getUnsigned(0, countSize);
    long offsets = countSize + count * idSize;
    BoundedByteRange data = body.sliceFrom(offsets + (count + 1) * offsetSize);
    sink.beginContainer(kind);
    for (long i = 0; i < count; i++) {
      if (kind == Container.OBJECT) {
        sink.writeFieldName(getFieldName(body.getUnsigned(countSize + i * idSize, idSize)));
      }
      decodeNode(data.sliceFrom(body.getUnsigned(offsets + i * offsetSize, offsetSize)), depth + 1);
    }
    sink.endContainer(kind);
  }

  private String getFieldName(long id) {
    int size = (int) (dictionary.getUnsigned(0, 1) >> 6) + 1;
    BoundedByteRange names = dictionary.sliceFrom(1 + (dictionary.getUnsigned(1, size) + 2) * size);
    long start = dictionary.getUnsigned(1 + (id + 1) * size, size);
    return names
        .sliceRange(start, dictionary.getUnsigned(1 + (id + 2) * size, size) - start)
        .decodeFieldName();
  }

  private void decodePrimitive(int type, BoundedByteRange body) {
    switch (type) {
      case 0 -> sink.writeNull();
      case 1, 2 -> sink.writeBoolean(type == 1);
      case 3, 4, 5, 6 -> sink.writeLong(body.getSigned(0, 1 << (type - 3)));
      case 7 -> sink.writeDouble(Double.longBitsToDouble(body.getSigned(0, 8)));
      case 8, 9, 10 -> {
        BigInteger unscaled =
            BigInteger.valueOf(body.getSigned(type == 10 ? 9 : 1, type == 8 ? 4 : 8));
        if (type == 10) {
          unscaled =
              unscaled
                  .shiftLeft(64)
                  .add(new BigInteger(Long.toUnsignedString(body.getSigned(1, 8))));
        }
        sink.writeScalar(new BigDecimal(unscaled, (int) body.getUnsigned(0, 1)));
      }
      case 11 -> sink.writeScalar(LocalDate.ofEpochDay(body.getSigned(0, 4)));
      case 12, 13 -> {
        Instant instant = Instant.EPOCH.plus(body.getSigned(0, 8), ChronoUnit.MICROS);
        sink.writeScalar(type == 12 ? instant : LocalDateTime.ofInstant(instant, ZoneOffset.UTC));
      }
      case 14 -> sink.writeFloat(Float.intBitsToFloat((int) body.getSigned(0, 4)));
      case 15 -> {
        BoundedByteRange bytes = body.sliceRange(4, body.getUnsigned(0, 4));
        consumeBytes(bytes, bytes.length());
        sink.writeBytes(bytes.array(), bytes.start(), bytes.length());
      }
      case 16 -> decodeString(body.sliceRange(4, body.getUnsigned(0, 4)));
      default ->
          throw new UndecodableException("VARIANT", "unknown variant primitive type " + type);
    }
  }

  private void decodeString(BoundedByteRange text) {
    consumeBytes(text, text.length());
    ScalarDecoder.decodeUtf8(text.array(), text.start(), text.length(), sink, decoder);
  }

  private void consumeBytes(BoundedByteRange region, int bytes) {
    remainingBytes -= bytes;
    if (remainingBytes < 0) {
      throw region.newCorruptionException(
          "variant nodes overlap: their total size exceeds the value length");
    }
  }
}
