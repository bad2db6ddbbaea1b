package io.stateward.savepoint.convert;

import io.stateward.common.Internal;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.type.StoredType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// Encodes a value directly from the cells of a CSV record, if its bytes are the concatenation of
/// its fields: a scalar, or POJOs and tuples with a cell for each field. Fields are matched with
/// cells once for each file.
///
/// It writes the same bytes as its [ValueEncoder], and leaves every invalid value to that, which
/// has the error messages. It is not thread-safe.
@Internal
public final class CsvValueEncoder {
  /// Constant bytes, then one cell.
  ///
  /// @param mayBePrimitive see [ValueEncoder#rejectUnverifiedNulls]
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Field(
      byte[] prefix,
      int cellOffset,
      Shape shape,
      boolean mayBePrimitive,
      @Nullable CsvFieldWriter writer) {}

  private final ValueEncoder owner;
  private final Field[] fields;
  private final boolean isScalar;

  private CsvValueEncoder(ValueEncoder owner, List<Field> fields, boolean isScalar) {
    this.owner = owner;
    this.fields = fields.toArray(Field[]::new);
    this.isScalar = isScalar;
  }

  /// See [ValueEncoder#findCsvEncoder].
  static @Nullable CsvValueEncoder find(
      ValueEncoder owner, Shape shape, Map<List<String>, Integer> cellOffsets) {
    List<Field> fields = new ArrayList<>();
    boolean isScalar = cellOffsets.containsKey(List.of());
    boolean isSupported =
        addFields(shape, false, cellOffsets, new GrowableByteArray(), fields)
            && !(isScalar && fields.getFirst().writer == null);
    return isSupported ? new CsvValueEncoder(owner, fields, isScalar) : null;
  }

  /// Returns false unless `cellOffsets` has exactly the fields of `shape`.
  ///
  /// @param prefix the constant bytes since the last field
  private static boolean addFields(
      Shape shape,
      boolean mayBePrimitive,
      Map<List<String>, Integer> cellOffsets,
      GrowableByteArray prefix,
      List<Field> fields) {
    Integer cellOffset = cellOffsets.get(List.of());
    if (cellOffset != null) {
      byte[] bytes = prefix.toByteArray();
      fields.add(
          new Field(bytes, cellOffset, shape, mayBePrimitive, CsvFieldWriter.find(bytes, shape)));
      prefix.truncate(0);
      return true;
    }
    return switch (shape) {
      case Prefixed prefixed -> {
        prefixed.appendPrefix(prefix);
        yield addFields(prefixed.inner(), false, cellOffsets, prefix, fields);
      }
      case PojoChoice pojo ->
          addFields(pojo.branches().getFirst(), false, cellOffsets, prefix, fields);
      case Container.Struct struct
          when struct.format() == StoredType.Pojo.class
              || struct.format() == StoredType.Tuple.class ->
          addMembers(struct, cellOffsets, prefix, fields);
      default -> false;
    };
  }

  private static boolean addMembers(
      Container.Struct struct,
      Map<List<String>, Integer> cellOffsets,
      GrowableByteArray prefix,
      List<Field> fields) {
    Map<String, Map<List<String>, Integer>> offsetsByMember = new HashMap<>();
    cellOffsets.forEach((path, offset) ->
        offsetsByMember
            .computeIfAbsent(path.getFirst(), _ -> new HashMap<>())
            .put(path.subList(1, path.size()), offset));
    for (Member member : struct.members()) {
      Map<List<String>, Integer> offsets = offsetsByMember.remove(member.name());
      if (offsets == null
          || !addFields(member.shape(), member.initialValue() != null, offsets, prefix, fields)) {
        return false;
      }
    }
    return offsetsByMember.isEmpty();
  }

  /// Appends the value in the record that starts at the cell `firstCell`. Returns false, and
  /// appends nothing, if the value needs [ValueEncoder#encodeValue].
  public boolean tryEncodeValue(CsvCells cells, int firstCell, GrowableByteArray out) {
    int start = out.length();
    for (Field field : fields) {
      int index = firstCell + field.cellOffset;
      if ((field.writer == null || !field.writer.tryWriteCell(cells, index, out))
          && !tryEncodeByShape(field, cells, index, out)) {
        out.truncate(start);
        return false;
      }
    }
    return true;
  }

  private boolean tryEncodeByShape(Field field, CsvCells cells, int index, GrowableByteArray out) {
    if (isScalar || (field.mayBePrimitive && cells.isNull(index))) {
      return false;
    }
    out.add(field.prefix, 0, field.prefix.length);
    return owner.tryEncodeField(field.shape, cells.getValue(index), out);
  }
}
