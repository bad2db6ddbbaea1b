package io.stateward.savepoint.rewrite;

import static java.util.Objects.requireNonNull;

import io.stateward.savepoint.convert.ConversionException;
import io.stateward.savepoint.convert.ValueEncoder;
import io.stateward.savepoint.format.KeyLayout;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.header.StateKind;
import io.stateward.savepoint.header.StatePart;
import io.stateward.savepoint.io.EditRejectedException;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.row.RowLayout;
import io.stateward.savepoint.type.SerializerSnapshot;
import io.stateward.savepoint.type.StoredType;
import io.stateward.savepoint.value.UserClasses;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Encodes imported rows in the record format of one state. Its methods throw
/// [InvalidRowException].
final class RowEncoder {
  private final State state;
  private final RowLayout layout;
  private final KeyLayout keyLayout;
  private final long defaultLastWrite;
  private final ImportColumn[] absentColumns;
  private final int absentColumnMask;
  private final @Nullable ColumnEncoder keyEncoder;
  private final @Nullable ColumnEncoder namespaceEncoder;
  private final @Nullable ColumnEncoder mapKeyEncoder;
  private final @Nullable ColumnEncoder valueEncoder;

  /// @param key null unless `state` is keyed
  RowEncoder(RowImport source, State state, @Nullable SerializerSnapshot key, UserClasses classes) {
    this.state = state;
    layout = RowLayout.of(state);
    keyLayout = KeyLayout.of(state);
    defaultLastWrite = source.defaultLastWrite();
    RowLayout named = RowLayout.of(source.target().operator().nameColumns(state));
    keyEncoder =
        key == null
            ? null
            : new ColumnEncoder(
                ImportColumn.KEY,
                new ValueEncoder(key, requireNonNull(named.key()), classes, true));
    namespaceEncoder =
        createEncoder(ImportColumn.NAMESPACE, StatePart.NAMESPACE, named.namespace(), classes);
    mapKeyEncoder = createEncoder(ImportColumn.MAP_KEY, StatePart.MAP_KEY, named.mapKey(), classes);
    valueEncoder = createEncoder(ImportColumn.VALUE, StatePart.VALUE, named.value(), classes);
    if (keyLayout == KeyLayout.UNKNOWN
        || (valueEncoder == null && !(state.type() instanceof StoredType.Timer))) {
      throw new EditRejectedException(
          "Cannot import into %s: the layout of its records depends on a custom serializer."
              .formatted(source.target()));
    }
    List<ImportColumn> absent = new ArrayList<>(List.of(ImportColumn.values()));
    absent.removeIf(this::acceptsColumn);
    absentColumns = absent.toArray(ImportColumn[]::new);
    absentColumnMask = absent.stream().mapToInt(column -> column.mask).sum();
  }

  private @Nullable ColumnEncoder createEncoder(
      ImportColumn column, StatePart part, @Nullable StoredType namedType, UserClasses classes) {
    return namedType == null
        ? null
        : part.findSerializer(state)
            .map(serializer -> new ValueEncoder(serializer, namedType, classes, false))
            .map(encoder -> new ColumnEncoder(column, encoder.rejectUnverifiedNulls()))
            .orElse(null);
  }

  private boolean acceptsColumn(ImportColumn column) {
    return switch (column) {
      case SUBTASK -> layout.hasSubtask();
      case KEY -> layout.key() != null;
      case NAMESPACE -> layout.namespace() != null;
      case INDEX -> layout.hasIndex();
      case MAP_KEY -> layout.mapKey() != null;
      case LAST_WRITE -> layout.hasLastWrite();
      default -> true;
    };
  }

  /// Rejects a cell that the state has no part for, since it would be lost.
  void checkColumns(ImportedRow row) {
    if (!row.hasAnyColumn(absentColumnMask)) {
      return;
    }
    for (ImportColumn column : absentColumns) {
      if (!row.isNull(column)) {
        throw new InvalidRowException(
            column,
            "the %s state '%s' has no %s"
                .formatted(state.kind().label(), state.name(), column.label));
      }
    }
  }

  /// Appends the record key without its key-group prefix. See [KeyLayout].
  void appendKey(ImportedRow row, GrowableByteArray out) {
    if (state.kind() == StateKind.TIMERS) {
      out.addLong(parseMillis(row, ImportColumn.VALUE) ^ Long.MIN_VALUE);
    }
    if (row.isNull(ImportColumn.KEY) && !(layout.key() instanceof StoredType.NullFlagged)) {
      throw new InvalidRowException(ImportColumn.KEY, "the key is missing or null");
    }
    keyLayout.appendLength(out, requireNonNull(keyEncoder).appendCell(row, out));
    if (layout.namespace() == null) {
      out.add(0);
    } else {
      keyLayout.appendLength(out, requireNonNull(namespaceEncoder).appendCell(row, out));
    }
    if (layout.mapKey() != null) {
      appendMapKey(row, out);
    }
  }

  void appendMapKey(ImportedRow row, GrowableByteArray out) {
    requireNonNull(mapKeyEncoder).appendCell(row, out);
  }

  /// Appends a value, list element or map value, with its null flag and last-write time.
  void appendValue(ImportedRow row, GrowableByteArray out) {
    if (valueEncoder == null) {
      return;
    }
    boolean hasLastWrite = !row.isNull(ImportColumn.LAST_WRITE);
    if (layout.hasNullFlag()) {
      boolean isNull =
          row.isNull(ImportColumn.VALUE) && !hasLastWrite && row.hasColumn(ImportColumn.VALUE);
      out.add(isNull ? 1 : 0);
      if (isNull) {
        return;
      }
    }
    if (state.kind() == StateKind.BROADCAST
        && (valueEncoder.isUndecoded(row) || requireNonNull(mapKeyEncoder).isUndecoded(row))) {
      throw new InvalidRowException(
          ImportColumn.VALUE, "undecoded bytes may hold any number of broadcast entries");
    }
    // The undecoded rest of a list includes the timestamps of its elements.
    if (layout.hasLastWrite()
        && (hasLastWrite || state.kind() != StateKind.LIST || !valueEncoder.isUndecoded(row))) {
      out.addLong(hasLastWrite ? parseLastWrite(row) : defaultLastWrite);
    }
    valueEncoder.appendCell(row, out);
  }

  private static long parseMillis(ImportedRow row, ImportColumn column) {
    String text = String.valueOf(row.getText(column));
    try {
      return Long.parseLong(text);
    } catch (NumberFormatException _) {
      throw new InvalidRowException(column, "expected epoch milliseconds, but got '" + text + "'");
    }
  }

  private static long parseLastWrite(ImportedRow row) {
    try {
      return ValueEncoder.parseEpochMillis(requireNonNull(row.getText(ImportColumn.LAST_WRITE)));
    } catch (ConversionException e) {
      throw new InvalidRowException(ImportColumn.LAST_WRITE, String.valueOf(e.getMessage()));
    }
  }
}
