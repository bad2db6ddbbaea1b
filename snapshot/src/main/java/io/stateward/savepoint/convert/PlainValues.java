package io.stateward.savepoint.convert;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/// Converts between encoded values and the plain values of defaults and derivations, which
/// [FieldSource] defines.
final class PlainValues {
  private static final int MAX_DEPTH = 100;

  private PlainValues() {}

  /// Encodes the text of a default: `null`, a JSON string, or the text that [#encode] parses.
  static Object encodeText(Shape shape, String text) {
    boolean isJson = text.equals("null") || text.matches("(?s)\".*\"");
    return encode(shape, isJson ? parseJson(text) : text);
  }

  /// Encodes `plain`. A string is parsed if `shape` is not text, as JSON for a container.
  static Object encode(Shape shape, @Nullable Object plain) {
    if (plain == null) {
      return shape.orEncodedNull(null);
    }
    return switch (shape) {
      case Atom atom -> encodeAtom(atom, plain);
      case Wrapper raw when plain instanceof byte[] bytes && SqlShapes.isRaw(raw) ->
          Slice.of(bytes);
      case Wrapper wrapper -> wrapper.wrap(encode(wrapper.inner(), plain));
      case Choice choice -> encodeFirstBranch(choice, branch -> encode(branch, plain));
      case Container container -> {
        Object content = plain instanceof String json ? parseJson(json) : plain;
        List<Object> children =
            switch (container) {
              case Container.Struct struct -> encodeMembers(struct, content);
              case Container.Repeated repeated -> encodeEntries(repeated, content);
            };
        yield container.codec.pack(new Parts(children.toArray()));
      }
    };
  }

  /// Encodes null if `shape` is nullable, and otherwise its zero value.
  static Object encodeEmpty(Shape shape) {
    Object encodedNull = shape.findNull();
    return encodedNull != null ? encodedNull : encodeZero(shape);
  }

  /// Encodes zero, false, the epoch, an empty string or collection, or a struct of empty values.
  static Object encodeZero(Shape shape) {
    return switch (shape) {
      case Atom atom -> atom.encode(getZero(atom));
      case Wrapper wrapper -> wrapper.wrap(encodeZero(wrapper.inner()));
      case Choice choice -> encodeFirstBranch(choice, PlainValues::encodeZero);
      case Container.Struct _ -> encode(shape, Map.of());
      case Container.Repeated repeated -> repeated.codec.pack(new Parts());
    };
  }

  static @Nullable Object decode(Shape shape, Object value) {
    return decode(shape, value, 0);
  }

  private static @Nullable Object decode(Shape shape, @Nullable Object value, int depth) {
    if (value == null || depth > MAX_DEPTH) {
      return null;
    }
    return switch (shape) {
      case Atom atom -> {
        Object plain = atom.decode(value);
        yield plain instanceof Slice bytes ? bytes.toByteArray() : plain;
      }
      case Wrapper wrapper -> decode(wrapper.inner(), wrapper.unwrap(value), depth);
      case Choice choice -> {
        Shape branch = choice.selectBranch(value);
        yield branch == null ? null : decode(branch, value, depth);
      }
      case Container container -> decodeChildren(container, value, depth + 1);
    };
  }

  private static Object decodeChildren(Container container, Object value, int depth) {
    List<Shape> shapes =
        switch (container) {
          case Container.Struct struct -> struct.members().stream().map(Member::shape).toList();
          case Container.Repeated repeated -> repeated.entry;
        };
    List<@Nullable Object> children = new ArrayList<>();
    for (Object child : container.codec.unpack(value).values) {
      children.add(decode(shapes.get(children.size() % shapes.size()), child, depth));
    }
    if (!(container instanceof Container.Repeated repeated && repeated.isMap())) {
      return children;
    }
    Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
    for (int i = 0; i < children.size(); i += 2) {
      map.put(children.get(i), children.get(i + 1));
    }
    return map;
  }

  private static Object encodeFirstBranch(Choice choice, Function<Shape, Object> encoder) {
    ConversionException failure = null;
    for (Shape branch : choice.branches()) {
      try {
        return encoder.apply(branch);
      } catch (ConversionException e) {
        failure = failure == null ? e : failure;
      }
    }
    throw failure != null
        ? failure
        : new ConversionException("cannot create a value of the abstract type " + choice.name());
  }

  private static List<Object> encodeMembers(Container.Struct struct, @Nullable Object content) {
    List<Member> members = struct.members();
    if (content instanceof List<?> list && list.size() == members.size()) {
      return IntStream.range(0, list.size())
          .mapToObj(i -> encode(members.get(i).shape(), list.get(i)))
          .toList();
    }
    if (content instanceof Map<?, ?> map
        && members.stream().filter(member -> map.containsKey(member.name())).count()
            == map.size()) {
      return members.stream()
          .map(member ->
              map.containsKey(member.name())
                  ? encode(member.shape(), map.get(member.name()))
                  : member.createInitialValue())
          .toList();
    }
    throw Numbers.newMisfitException(content == null ? "null" : content, struct.name());
  }

  private static List<Object> encodeEntries(Container.Repeated type, @Nullable Object content) {
    List<Object> children = new ArrayList<>();
    if (type.isMap() && content instanceof Map<?, ?> map) {
      map.forEach((key, value) -> {
        children.add(encode(type.entry.getFirst(), key));
        children.add(encode(type.entry.getLast(), value));
      });
    } else if (!type.isMap() && content instanceof Collection<?> elements) {
      elements.forEach(element -> children.add(encode(type.entry.getFirst(), element)));
    } else {
      throw Numbers.newMisfitException(content == null ? "null" : content, type.name());
    }
    return children;
  }

  private static Object encodeAtom(Atom atom, Object plain) {
    Object value =
        plain instanceof Integer || plain instanceof Short || plain instanceof Byte
            ? (Object) ((Number) plain).longValue()
            : plain;
    try {
      if (atom.family() == Atom.Family.FLOATING_POINT && !(value instanceof Float)) {
        value = value instanceof Double ? value : value.toString();
      }
      return atom.encode(value instanceof String text ? parse(atom.family(), text) : value);
    } catch (IllegalArgumentException | DateTimeException | ClassCastException _) {
      Atom underlying = atom.underlying();
      if (underlying == null) {
        throw Numbers.newMisfitException(plain, atom.name());
      }
      return encodeAtom(underlying, plain);
    }
  }

  static Object parse(Atom.Family family, String text) {
    return switch (family) {
      case TEXT, OTHER -> text;
      case BOOLEAN ->
          switch (text.toLowerCase(Locale.ROOT)) {
            case "true" -> true;
            case "false" -> false;
            default -> throw new IllegalArgumentException(text);
          };
      case EXACT_NUMBER -> new BigDecimal(text);
      case FLOATING_POINT ->
          switch (text) {
            case "NaN", "Infinity", "-Infinity" -> (Object) Double.valueOf(text);
            default -> new BigDecimal(text);
          };
      case BYTES, MESSAGE -> Base64.getDecoder().decode(text);
      case DATE -> LocalDate.parse(text);
      case TIME -> LocalTime.parse(text);
      case DATE_TIME -> LocalDateTime.parse(text.replace(' ', 'T'));
      case INSTANT -> Instant.parse(text.replace(' ', 'T'));
    };
  }

  private static Object getZero(Atom atom) {
    if (!atom.constants().isEmpty() || atom.family() == Atom.Family.OTHER) {
      throw new ConversionException(atom.name() + " has no empty value, so it needs a default");
    }
    return switch (atom.family()) {
      case BOOLEAN -> false;
      case EXACT_NUMBER, FLOATING_POINT -> 0L;
      case TEXT, OTHER -> "";
      case BYTES, MESSAGE -> new byte[0];
      case DATE -> LocalDate.EPOCH;
      case TIME -> LocalTime.MIDNIGHT;
      case DATE_TIME -> LocalDate.EPOCH.atStartOfDay();
      case INSTANT -> Instant.EPOCH;
    };
  }

  private static @Nullable Object parseJson(String text) {
    try {
      return JsonMapper.shared()
          .readerFor(Object.class)
          .with(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .readValue(text);
    } catch (JacksonException e) {
      throw new ConversionException(
          "the value " + Numbers.format(text) + " is not JSON: " + e.getOriginalMessage());
    }
  }
}
