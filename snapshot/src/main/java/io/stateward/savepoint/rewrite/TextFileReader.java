package io.stateward.savepoint.rewrite;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.RandomAccessInput;
import io.stateward.savepoint.storage.Storage;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;

/// Decodes a UTF-8 file after its byte order mark. It fails on invalid bytes, and on a line that is
/// longer than [#MAX_LINE_LENGTH], so that a parser's memory is bounded.
final class TextFileReader extends Reader {
  static final int MAX_LINE_LENGTH = 16 << 20;
  private static final int BUFFER_BYTES = 128 * 1024;

  /// The JDK's decoder is ten times as fast once the JVM has optimized it, which takes thousands of
  /// calls, however long they are.
  private static final int MAX_READ_CHARS = 1024;

  private final RandomAccessInput input;
  private final Reader text;
  private boolean isAtStart = true;
  private long lineLength;
  private long lastLineNumber;

  TextFileReader(Storage storage, Location file) {
    input = storage.open(file);
    text =
        new InputStreamReader(
            new BufferedInputStream(input.openStream(0, input.size()), BUFFER_BYTES),
            UTF_8.newDecoder());
  }

  /// Tells this reader that the parser has consumed the line, or the record that starts on it.
  void endLine(long lineNumber) {
    lastLineNumber = lineNumber;
    lineLength = 0;
  }

  @Override
  public int read(char[] target, int offset, int length) throws IOException {
    if (lineLength > MAX_LINE_LENGTH) {
      throw new IOException(
          "the row after line "
              + lastLineNumber
              + " is longer than 16 MB, or has a quote that is not closed");
    }
    int count;
    try {
      count = text.read(target, offset, isAtStart ? 1 : Math.min(length, MAX_READ_CHARS));
    } catch (CharacterCodingException e) {
      throw new IOException("line " + findInvalidLine() + " is not valid UTF-8", e);
    }
    if (isAtStart) {
      isAtStart = false;
      if (count > 0 && target[offset] == '\uFEFF') {
        return read(target, offset, length);
      }
    }
    lineLength += count;
    return count;
  }

  /// The decoder reads ahead of the parser, and does not report where it failed.
  private long findInvalidLine() {
    CharsetDecoder decoder = UTF_8.newDecoder();
    CharBuffer chars = CharBuffer.allocate(BUFFER_BYTES);
    long lineNumber = 1;
    for (long position = 0; ; ) {
      var bytes =
          ByteBuffer.wrap(input.read(position, Math.min(BUFFER_BYTES, input.size() - position)));
      boolean isLast = position + bytes.limit() == input.size();
      CoderResult result = decoder.decode(bytes, chars.clear(), isLast);
      lineNumber += chars.flip().chars().filter(character -> character == '\n').count();
      if (isLast || result.isError()) {
        return lineNumber;
      }
      position += bytes.position();
    }
  }

  @Override
  public void close() {
    input.close();
  }
}
