package io.stateward.savepoint.value;

import io.stateward.common.Internal;
import java.io.OutputStream;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.SerializableString;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.io.CharacterEscapes;
import tools.jackson.core.io.SerializedString;
import tools.jackson.core.json.JsonFactory;

/// Escapes the characters of untrusted text that a terminal would interpret.
@Internal
public final class TerminalEscapes {
  private TerminalEscapes() {}

  /// Replaces control characters, bidirectional controls and line separators in `text` with
  /// backslash escapes. It is idempotent.
  public static String escape(String text) {
    var escaped = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      switch (c) {
        case '\n' -> escaped.append("\\n");
        case '\r' -> escaped.append("\\r");
        case '\t' -> escaped.append("\\t");
        default -> {
          if (isUnsafe(c)) {
            escaped.append("\\u").append(HexFormat.of().toHexDigits(c));
          } else {
            escaped.append(c);
          }
        }
      }
    }
    return escaped.toString();
  }

  /// Whether a terminal would interpret the code point `c` instead of displaying it.
  public static boolean isUnsafe(int c) {
    return Character.isISOControl(c)
        || (c >= 0x2028 && c <= 0x202e)
        || (c >= 0x2066 && c <= 0x2069);
  }

  /// Creates a generator that escapes these characters, and writes no separator between root
  /// values. Closing it leaves `out` open.
  public static JsonGenerator createJsonGenerator(ObjectWriteContext context, OutputStream out) {
    return JsonEscapes.FACTORY.createGenerator(context, out);
  }

  /// Standard JSON does not escape DEL and the C1 controls. Loaded only when JSON is written.
  private static final class JsonEscapes extends CharacterEscapes {
    private static final long serialVersionUID = 1L;

    private static final JsonFactory FACTORY =
        JsonFactory.builder()
            .characterEscapes(new JsonEscapes())
            .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
            .rootValueSeparator("")
            .streamWriteConstraints(JsonSink.CONSTRAINTS)
            .build();

    @Override
    public int[] getEscapeCodesForAscii() {
      int[] codes = standardAsciiEscapesForJSON();
      codes[0x7f] = ESCAPE_STANDARD;
      return codes;
    }

    @Override
    public @Nullable SerializableString getEscapeSequence(int c) {
      return isUnsafe(c) ? new SerializedString(escape(Character.toString(c))) : null;
    }
  }
}
