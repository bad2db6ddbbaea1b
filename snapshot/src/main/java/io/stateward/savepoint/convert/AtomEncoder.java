package io.stateward.savepoint.convert;

import io.stateward.savepoint.convert.Atom.Family;
import io.stateward.savepoint.type.Scalar;
import io.stateward.savepoint.type.SqlType;
import io.stateward.savepoint.value.Undecoded;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.util.Base64;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/// Encodes the leaves of a value for [ValueEncoder].
final class AtomEncoder {
  /// A spreadsheet's `1.23457E+11` has lost digits, and `1.000` may mean one thousand.
  private static final Pattern AMBIGUOUS_INTEGER = Pattern.compile(".*([eE].*|\\.\\d{3})");

  private static final Pattern HOUR_OFFSET = Pattern.compile(".*:[\\d.]+[-+]\\d\\d");
  private static final int MAX_LONG_DIGITS = 18;

  private AtomEncoder() {}

  static Object encodeAtom(Atom atom, Object value, Workspace workspace) {
    try {
      if (value instanceof Undecoded undecoded) {
        return encodeUndecoded(atom, undecoded, workspace);
      }
      return switch (atom.family()) {
        case OTHER -> encodeUninterpreted(atom, value);
        case TEXT -> encodeText(atom, (String) value);
        case BYTES, MESSAGE -> atom.encode(toBytes(value));
        case FLOATING_POINT -> atom.encode(toFloatingPoint(atom, value));
        case EXACT_NUMBER -> atom.encode(toExactNumber(atom, value));
        case BOOLEAN, DATE, TIME, DATE_TIME, INSTANT ->
            atom.encode(value instanceof String text ? parseText(atom, text) : value);
      };
    } catch (IllegalArgumentException
        | ArithmeticException
        | DateTimeException
        | ClassCastException _) {
      throw Numbers.newMisfitException(value, atom.name() + getFormatHint(atom.family()));
    }
  }

  private static String getFormatHint(Family family) {
    return switch (family) {
      case DATE -> ", such as 2027-01-05";
      case TIME -> ", such as 08:00:00";
      case DATE_TIME -> ", such as 2027-01-05T08:00:00";
      case INSTANT -> ", such as 2027-01-05T08:00:00Z";
      case BYTES, MESSAGE -> ", such as {\"base64\": \"AQI=\"}";
      default -> "";
    };
  }

  private static Object parseText(Atom atom, String text) {
    boolean lacksOffsetMinutes =
        atom.family() == Family.INSTANT
            && !text.endsWith("Z")
            && HOUR_OFFSET.matcher(text).matches();
    return PlainValues.parse(atom.family(), lacksOffsetMinutes ? text + ":00" : text);
  }

  /// UTF-8 would replace an unpaired surrogate.
  private static Object encodeText(Atom atom, String text) {
    Object encoded = atom.encode(text);
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))) {
        return Numbers.requireExact(text.equals(atom.decode(encoded)), encoded);
      }
    }
    return encoded;
  }

  private static byte[] toBytes(Object value) {
    Object content =
        value instanceof String text && text.startsWith("{") ? JsonValues.parseJson(text) : value;
    if (content instanceof Map<?, ?> map
        && map.size() == 1
        && map.get("base64") instanceof String base64) {
      return Base64.getDecoder().decode(base64);
    }
    if (content instanceof byte[] bytes) {
      return bytes;
    }
    throw new IllegalArgumentException("expected bytes");
  }

  /// Rounds a fraction to the nearest value. An integer must be exact.
  private static Object toFloatingPoint(Atom atom, Object value) {
    Object number = value instanceof String text ? PlainValues.parse(atom.family(), text) : value;
    if (number instanceof BigDecimal decimal && decimal.signum() == 0) {
      number = value.toString().startsWith("-") ? -0.0 : 0.0;
    }
    if (!(number instanceof BigDecimal || number instanceof Double)) {
      return number instanceof Integer integer ? (Object) integer.longValue() : number;
    }
    Number source = (Number) number;
    Number rounded =
        atom.name().equalsIgnoreCase("float") ? (Number) source.floatValue() : source.doubleValue();
    double result = rounded.doubleValue();
    boolean isInRange =
        (Double.isFinite(result) && result != 0)
            || (source instanceof Double && Double.compare(result, source.doubleValue()) == 0);
    return Numbers.requireExact(isInRange, rounded);
  }

  private static Object toExactNumber(Atom atom, Object value) {
    if (value instanceof Integer || value instanceof Short || value instanceof Byte) {
      return ((Number) value).longValue();
    }
    if (!(value instanceof String text)) {
      return value;
    }
    if (isShortInteger(text)) {
      return Long.parseLong(text);
    }
    Numbers.requireExact(
        atom.name().toLowerCase(Locale.ROOT).contains("decimal")
            || !AMBIGUOUS_INTEGER.matcher(text).matches(),
        text);
    return new BigDecimal(text);
  }

  private static boolean isShortInteger(String text) {
    boolean isInteger = text.length() <= MAX_LONG_DIGITS;
    for (int i = text.startsWith("-") ? 1 : 0; isInteger && i < text.length(); i++) {
      isInteger = text.charAt(i) >= '0' && text.charAt(i) <= '9';
    }
    return isInteger;
  }

  private static Object encodeUninterpreted(Atom atom, Object value) {
    if (atom.format() == Scalar.GLOBAL_WINDOW && value.equals("GlobalWindow")) {
      return Slice.of((byte) 0);
    }
    if (atom.format() instanceof SqlType.Basic type
        && (type == SqlType.Basic.INTERVAL_YEAR_TO_MONTH
            || type == SqlType.Basic.INTERVAL_DAY_TO_SECOND)) {
      return Numbers.toInteger(toExactNumber(atom, value), type.getSlotWidth());
    }
    throw new ConversionException(
        "a value of " + atom.name() + " cannot be created from its decoded form");
  }

  /// Invalid UTF-8 and Java serialization streams are the leaves that can be undecoded.
  private static Object encodeUndecoded(Atom atom, Undecoded value, Workspace workspace) {
    Slice bytes = Slice.of(value.bytes());
    if (atom.format() == SqlType.Basic.STRING || atom.format() == Scalar.SERIALIZABLE) {
      return bytes;
    }
    Numbers.requireExact(
        atom.format() == Scalar.UTF8
            || (atom.family() == Family.TEXT && atom.name().equals("string")),
        value);
    return workspace.begin().addFramed(bytes).end();
  }
}
