package io.stateward.savepoint.type;

import java.util.Set;

/// A type with no nested types and no parameters.
public enum Scalar implements StoredType {
  BOOLEAN("Boolean"),
  BYTE("Byte"),
  SHORT("Short"),
  INT("Integer"),
  LONG("Long"),
  /// A `long` with its sign bit flipped, so that its bytes sort.
  SORTED_LONG("Long"),
  FLOAT("Float"),
  DOUBLE("Double"),
  CHAR("Character"),
  /// Its length plus one, or 0 for null, then its UTF-16 units; all as variable-length integers.
  STRING("String"),
  /// Like [#STRING], but not nullable, and the length is not incremented.
  STRING_VALUE("StringValue"),
  /// An `int` length, then UTF-8.
  UTF8("STRING"),
  BYTES("byte[]"),
  BIG_INTEGER("BigInteger"),
  BIG_DECIMAL("BigDecimal"),
  DATE("Date"),
  SQL_DATE("java.sql.Date"),
  SQL_TIME("java.sql.Time"),
  SQL_TIMESTAMP("java.sql.Timestamp"),
  INSTANT("Instant"),
  LOCAL_DATE("LocalDate"),
  LOCAL_TIME("LocalTime"),
  LOCAL_DATE_TIME("LocalDateTime"),
  /// One placeholder byte, which is ignored.
  VOID("Void"),
  /// The one-byte namespace of all state outside windows.
  VOID_NAMESPACE("VoidNamespace"),
  GLOBAL_WINDOW("GlobalWindow"),
  /// A zero-length encoding.
  NOTHING("Nothing"),
  VARIANT("VARIANT"),
  BITMAP("BITMAP"),
  /// A complete Java serialization stream.
  SERIALIZABLE("Serializable");

  static final Set<Scalar> VARIABLE_LENGTH_TYPES =
      Set.of(
          STRING,
          STRING_VALUE,
          UTF8,
          BYTES,
          BIG_INTEGER,
          BIG_DECIMAL,
          VARIANT,
          BITMAP,
          SERIALIZABLE);

  private final String typeName;

  Scalar(String typeName) {
    this.typeName = typeName;
  }

  @Override
  public String typeName() {
    return typeName;
  }
}
