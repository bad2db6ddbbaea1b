package io.stateward.savepoint.value;

/// Receives a decoded value as a sequence of events. Array arguments are valid only during the
/// call.
public interface ValueSink {
  /// Discards all events, and lets the decoder skip length-prefixed values without validating them.
  ValueSink DISCARD = new DiscardSink();

  /// Discards all events, but makes the decoder validate the entire value. A value that decodes
  /// into this sink decodes into any sink.
  ValueSink CHECK = new DiscardSink();

  /// The kinds of composite value.
  enum Container {
    /// A [#writeFieldName], then its value, for each field.
    OBJECT,
    LIST,
    /// Like a list, with an unspecified order.
    SET,
    /// A key, then its value, for each entry.
    MAP,
    /// A map whose keys are all strings. Each key is passed to [#writeFieldName].
    TEXT_MAP
  }

  void writeNull();

  void writeBoolean(boolean value);

  void writeLong(long value);

  void writeFloat(float value);

  void writeDouble(double value);

  void writeString(String value);

  /// A string that is all ASCII.
  void writeAscii(byte[] bytes, int from, int length);

  void writeBytes(byte[] bytes, int from, int length);

  /// A `BigInteger`, `BigDecimal`, `Instant`, `LocalDate`, `LocalTime` or `LocalDateTime`.
  void writeScalar(Object value);

  /// A nested value of known length that could not be decoded.
  void writeUndecoded(Undecoded value);

  /// Sets the kind of the next row, if it is not an insert: `-U`, `+U` or `-D`.
  void setRowKind(String kind);

  void beginContainer(Container container);

  void writeFieldName(String name);

  void endContainer(Container container);
}
