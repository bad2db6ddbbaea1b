package io.stateward.savepoint.convert;

import io.stateward.common.Internal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.util.JsonRecyclerPools;

/// Parses JSON into the input of [ValueEncoder]. Unlike data binding, it keeps every digit of a
/// number and the sign of zero.
@Internal
public final class JsonValues {
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          // Threads would contend for the default pool, once for each value.
          .recyclerPool(JsonRecyclerPools.threadLocalPool())
          .streamReadConstraints(
              StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
          .build();

  private JsonValues() {}

  /// Parses exactly one JSON value.
  ///
  /// @throws ConversionException if `text` is not one, or repeats a property
  public static @Nullable Object parseJson(String text) {
    try (JsonParser parser = FACTORY.createParser(ObjectReadContext.empty(), text)) {
      Object value = readValue(parser, parser.nextToken());
      if (parser.nextToken() != null) {
        throw new ConversionException("the text " + Numbers.format(text) + " has two JSON values");
      }
      return value;
    } catch (JacksonException | NumberFormatException _) {
      throw new ConversionException("the text " + Numbers.format(text) + " is not valid JSON");
    }
  }

  private static @Nullable Object readValue(JsonParser parser, @Nullable JsonToken token) {
    return switch (token) {
      case START_OBJECT -> readObject(parser);
      case START_ARRAY -> readArray(parser);
      case VALUE_STRING -> parser.getString();
      case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
      case VALUE_NUMBER_INT ->
          parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER
              ? parser.getBigIntegerValue()
              : (Object) parser.getLongValue();
      case VALUE_NUMBER_FLOAT ->
          parser.getString().equals("-0.0") ? (Object) (-0.0) : parser.getDecimalValue();
      case VALUE_NULL -> null;
      case null, default -> throw new ConversionException("expected JSON, but the text is empty");
    };
  }

  private static Map<String, @Nullable Object> readObject(JsonParser parser) {
    Map<String, @Nullable Object> properties = new LinkedHashMap<>();
    for (String name = parser.nextName(); name != null; name = parser.nextName()) {
      int previousSize = properties.size();
      properties.put(name, readValue(parser, parser.nextToken()));
      if (properties.size() == previousSize) {
        throw new ConversionException("the property " + Numbers.format(name) + " occurs twice");
      }
    }
    return properties;
  }

  private static List<@Nullable Object> readArray(JsonParser parser) {
    List<@Nullable Object> elements = new ArrayList<>();
    for (JsonToken token = parser.nextToken();
        token != JsonToken.END_ARRAY;
        token = parser.nextToken()) {
      elements.add(readValue(parser, token));
    }
    return elements;
  }
}
