package io.stateward.savepoint.value;

import io.stateward.common.Internal;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.StreamWriteConstraints;

/// Writes values as JSON, in the form that `dump` prints. The generator must write to bytes, and
/// should have the [#CONSTRAINTS].
@Internal
public final class JsonSink implements ValueSink {
  /// Allows the maximum nesting depth that the decoders can produce.
  public static final StreamWriteConstraints CONSTRAINTS =
      StreamWriteConstraints.builder().maxNestingDepth(2000).build();

  /// A decimal with a greater absolute scale is written in scientific notation.
  private static final int MAX_PLAIN_SCALE = 1000;

  private final JsonGenerator json;

  /// For each open container, the number of keys and values written if it is a map, or else -1.
  private int[] mapItemCounts = new int[8];

  private int depth;
  private @Nullable String rowKind;

  public JsonSink(JsonGenerator json) {
    this.json = json;
    mapItemCounts[0] = -1;
  }

  /// Formats an argument of [ValueSink#writeScalar] as text.
  public static String formatScalar(Object scalar) {
    return switch (scalar) {
      case BigDecimal decimal when Math.abs((long) decimal.scale()) <= MAX_PLAIN_SCALE ->
          decimal.toPlainString();
      case LocalTime time -> DateTimeFormatter.ISO_LOCAL_TIME.format(time);
      case LocalDateTime time -> DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time);
      default -> scalar.toString();
    };
  }

  /// Returns and clears the first row kind other than insert since the previous call, or null.
  public @Nullable String takeRowKind() {
    String first = rowKind;
    rowKind = null;
    return first;
  }

  @Override
  public void setRowKind(String kind) {
    rowKind = rowKind == null ? kind : rowKind;
  }

  @Override
  public void writeNull() {
    prepareNextValue().writeNull();
  }

  @Override
  public void writeBoolean(boolean value) {
    prepareNextValue().writeBoolean(value);
  }

  @Override
  public void writeLong(long value) {
    prepareNextValue().writeNumber(value);
  }

  @Override
  public void writeFloat(float value) {
    prepareNextValue().writeNumber(value);
  }

  @Override
  public void writeDouble(double value) {
    prepareNextValue().writeNumber(value);
  }

  @Override
  public void writeString(String value) {
    prepareNextValue().writeString(value);
  }

  @Override
  public void writeAscii(byte[] bytes, int from, int length) {
    prepareNextValue().writeUTF8String(bytes, from, length);
  }

  @Override
  public void writeBytes(byte[] bytes, int from, int length) {
    prepareNextValue()
        .writeStartObject()
        .writeName("base64")
        .writeBinary(bytes, from, length)
        .writeEndObject();
  }

  @Override
  public void writeScalar(Object value) {
    if (value instanceof BigInteger integer) {
      prepareNextValue().writeNumber(integer);
    } else {
      writeString(formatScalar(value));
    }
  }

  @Override
  public void writeUndecoded(Undecoded value) {
    prepareNextValue()
        .writeStartObject()
        .writeStringProperty("undecoded", value.what())
        .writeStringProperty("base64", value.base64())
        .writeEndObject();
  }

  @Override
  public void beginContainer(Container container) {
    if (depth + 1 == mapItemCounts.length) {
      mapItemCounts = Arrays.copyOf(mapItemCounts, 2 * mapItemCounts.length);
    }
    if (isObject(container)) {
      prepareNextValue().writeStartObject();
    } else {
      prepareNextValue().writeStartArray();
    }
    mapItemCounts[++depth] = container == Container.MAP ? 0 : -1;
  }

  @Override
  public void writeFieldName(String name) {
    json.writeName(name);
  }

  @Override
  public void endContainer(Container container) {
    if (mapItemCounts[depth--] > 0) {
      json.writeEndObject();
    }
    if (isObject(container)) {
      json.writeEndObject();
    } else {
      json.writeEndArray();
    }
  }

  private static boolean isObject(Container container) {
    return container == Container.OBJECT || container == Container.TEXT_MAP;
  }

  /// Returns the generator for the next value. In a map, first writes the enclosing `{"key": …,
  /// "value": …}` syntax.
  private JsonGenerator prepareNextValue() {
    int parts = mapItemCounts[depth];
    if (parts >= 0) {
      if (parts % 2 == 1) {
        json.writeName("value");
      } else {
        if (parts > 0) {
          json.writeEndObject();
        }
        json.writeStartObject().writeName("key");
      }
      mapItemCounts[depth]++;
    }
    return json;
  }
}
