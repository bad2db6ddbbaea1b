package io.stateward.flink.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;

/// Reads scripts and configuration files.
public final class TextFiles {
  private static final long MAX_BYTES = 64L << 20;
  private static final char BYTE_ORDER_MARK = 0xfeff;
  private static final char REPLACEMENT_CHARACTER = 0xfffd;

  private TextFiles() {}

  /// Reads `file` as UTF-8, removes the byte-order mark, and normalizes line endings to `\n`.
  ///
  /// @param name the file's name in error messages
  public static String readText(Path file, String name) throws IOException {
    checkSize(file, name);
    try {
      return normalizeText(Files.readString(file), name);
    } catch (CharacterCodingException _) {
      throw createEncodingError(name);
    }
  }

  /// As [#readText], but malformed bytes become U+FFFD, so that comments may be in any encoding.
  static String readLeniently(Path file, String name) throws IOException {
    checkSize(file, name);
    return normalizeText(new String(Files.readAllBytes(file), UTF_8), name);
  }

  /// Throws if `text`, a part of the result of [#readLeniently], had malformed bytes.
  static void requireDecoded(String text, String name) throws ConfigurationException {
    if (text.indexOf(REPLACEMENT_CHARACTER) >= 0) {
      throw createEncodingError(name);
    }
  }

  private static void checkSize(Path file, String name) throws IOException {
    if (Files.size(file) > MAX_BYTES) {
      throw new ConfigurationException(name + " is larger than the limit of 64 MiB");
    }
  }

  private static String normalizeText(String content, String name) throws ConfigurationException {
    if (content.indexOf(0) >= 0) {
      throw createEncodingError(name);
    }
    String text = content.replace("\r\n", "\n").replace('\r', '\n');
    return text.indexOf(BYTE_ORDER_MARK) == 0 ? text.substring(1) : text;
  }

  private static ConfigurationException createEncodingError(String name) {
    return new ConfigurationException(name + " is not UTF-8 text; save it as UTF-8");
  }
}
