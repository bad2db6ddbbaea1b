package io.stateward.savepoint.convert;

import io.stateward.common.Internal;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.DamagedSnapshotException;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.type.SerializerSnapshot;
import io.stateward.savepoint.type.SqlType;
import io.stateward.savepoint.type.StoredType;
import io.stateward.savepoint.value.UndecodableException;
import io.stateward.savepoint.value.Undecoded;
import io.stateward.savepoint.value.UserClasses;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Encodes values as one serializer would: the inverse of [ValueDecoder#read]. It is not
/// thread-safe.
///
/// A value is a result of [ValueDecoder#read] or of [JsonValues#parseJson], a DuckDB value as plain
/// objects, an [UntypedText], or any nesting of those. A string is parsed if its type is not text.
@Internal
public final class ValueEncoder {
  private static final List<String> ROW_KINDS = List.of("+I", "-U", "+U", "-D");
  private static final Atom EPOCH_MILLIS =
      new Atom(
          "an instant in milliseconds",
          Atom.Family.INSTANT,
          null,
          value -> value,
          SerializedScalars::toEpochMillis);

  private final StoredType type;
  private final boolean canBeUndecoded;
  private final Side side;
  private final Shape shape;
  private final ShapeEncoder encoder;

  /// Creates an encoder.
  ///
  /// @param isKey whether the values are keys, whose SQL rows Flink writes with a projection
  public ValueEncoder(SerializerSnapshot serializer, UserClasses classes, boolean isKey) {
    this(serializer, serializer.type(), classes, isKey);
  }

  /// Creates an encoder that also accepts SQL rows by the column names in `namedType`, which
  /// otherwise has the layout of `serializer`.
  public ValueEncoder(
      SerializerSnapshot serializer, StoredType namedType, UserClasses classes, boolean isKey) {
    type = serializer.type();
    canBeUndecoded = hasUnframedPart(type);
    side = Side.of(classes, new Workspace(0), _ -> false, isKey);
    List<SqlType> storedTypes = listSqlTypes(type);
    List<SqlType> namedTypes = listSqlTypes(namedType);
    var namedByStored = new IdentityHashMap<SqlType, SqlType>();
    for (int i = 0; storedTypes.size() == namedTypes.size() && i < storedTypes.size(); i++) {
      if (storedTypes.get(i).typeName().equals(namedTypes.get(i).typeName())) {
        namedByStored.put(storedTypes.get(i), namedTypes.get(i));
      }
    }
    shape =
        new SerializedShapes(
                side, serializer, sql -> namedByStored.getOrDefault(sql.type(), sql.type()))
            .createShape(type);
    encoder = new ShapeEncoder(side.workspace());
  }

  /// Rejects null for a POJO's field unless its class shows that the field is not primitive. A
  /// snapshot does not distinguish `int` from `Integer`, and Flink cannot read null into an `int`.
  public ValueEncoder rejectUnverifiedNulls() {
    encoder.rejectsUnverifiedNulls = true;
    return this;
  }

  /// Whether [#isUndecoded] is true of any value.
  public boolean canBeUndecoded() {
    return canBeUndecoded;
  }

  /// Whether `value` is the undecoded bytes of a whole value, whose end is then unknown.
  public boolean isUndecoded(@Nullable Object value) {
    return canBeUndecoded && ShapeEncoder.findUndecoded(value) != null;
  }

  /// Appends the bytes of `value` to `out`.
  ///
  /// @param rowKind the kind of the first row in `value`, such as `-U`; null for an insert
  /// @throws ConversionException if `value` does not fit, and then appends nothing
  public void encodeValue(@Nullable Object value, @Nullable String rowKind, GrowableByteArray out) {
    side.workspace().reset();
    encoder.hasUndecodedBytes = false;
    encoder.rowKind = rowKind == null ? 0 : ROW_KINDS.indexOf(rowKind);
    if (encoder.rowKind < 0) {
      throw Numbers.newMisfitException(String.valueOf(rowKind), "a row kind: " + ROW_KINDS);
    }
    try {
      Undecoded undecoded = canBeUndecoded ? ShapeEncoder.findUndecoded(value) : null;
      Slice bytes =
          undecoded != null
              ? Slice.of(undecoded.bytes())
              : (Slice) encoder.encodeRoot(shape, value);
      if (undecoded == null && encoder.rowKind != 0) {
        throw new ConversionException("the value has no row for the row kind " + rowKind);
      }
      if (undecoded != null || encoder.hasUndecodedBytes) {
        verifyBytes(bytes);
      }
      out.add(bytes.bytes, bytes.from, bytes.length);
    } catch (UndecodableException e) {
      throw new ConversionException(
          "writing " + e.typeName() + " needs the job's classes: " + e.getMessage());
    } catch (DamagedSnapshotException | IllegalArgumentException e) {
      throw new ConversionException(
          "the bytes are not a value of " + type.typeName() + ": " + e.getMessage());
    }
  }

  /// Returns a faster encoder for values in CSV records, or null if the type or the cells do not
  /// allow one.
  ///
  /// @param cellOffsets the index in the record of each field's cell, by the path of the field; the
  ///   empty path is the whole value
  public @Nullable CsvValueEncoder findCsvEncoder(Map<List<String>, Integer> cellOffsets) {
    return cellOffsets.isEmpty() ? null : CsvValueEncoder.find(this, shape, cellOffsets);
  }

  /// Appends one field of a value. Returns false if it is invalid, or can only be verified with the
  /// whole value.
  boolean tryEncodeField(Shape field, @Nullable Object value, GrowableByteArray out) {
    side.workspace().reset();
    encoder.hasUndecodedBytes = false;
    encoder.rowKind = 0;
    try {
      Slice bytes = (Slice) encoder.encodeRoot(field, value);
      out.add(bytes.bytes, bytes.from, bytes.length);
      return !encoder.hasUndecodedBytes;
    } catch (ConversionException
        | UndecodableException
        | DamagedSnapshotException
        | IllegalArgumentException _) {
      return false;
    }
  }

  /// Parses an instant of at most millisecond precision, which must have a time zone offset.
  ///
  /// @throws ConversionException if `text` is not one
  public static long parseEpochMillis(String text) {
    return (Long) AtomEncoder.encodeAtom(EPOCH_MILLIS, text, new Workspace(0));
  }

  private void verifyBytes(Slice bytes) {
    ByteReader in = ByteReader.of("the value", bytes.toByteArray());
    try {
      side.decoder().verify(type, in);
      Workspace.requireEnd(in, bytes);
    } catch (UndecodableException _) {
      // The bytes can only be copied, as a rewrite copies stored ones.
    }
  }

  private static List<SqlType> listSqlTypes(StoredType type) {
    return type.streamTypes()
        .flatMap(
            part -> part instanceof StoredType.Sql sql ? Stream.of(sql.type()) : Stream.empty())
        .toList();
  }

  /// Whether a part of `type` may need classes, and has no length by which to skip it.
  private static boolean hasUnframedPart(StoredType type) {
    return switch (type) {
      case StoredType.Opaque _, StoredType.Pojo _ -> true;
      case StoredType.Sql _, StoredType.LengthPrefixed _ -> false;
      default -> type.parts().stream().anyMatch(ValueEncoder::hasUnframedPart);
    };
  }
}
