package io.stateward.savepoint.read;

import static java.util.Objects.requireNonNull;

import io.stateward.savepoint.header.State;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.io.SnapshotException;
import io.stateward.savepoint.io.UnreadableSnapshotException;
import io.stateward.savepoint.io.ValueTooLargeException;
import io.stateward.savepoint.type.StoredType;
import io.stateward.savepoint.value.UndecodableException;
import io.stateward.savepoint.value.ValueDecoder;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/// Iterates over the serialized records of a [RecordSplit] in key group order.
///
/// | Kind | Key | Value |
/// | --- | --- | --- |
/// | value, reducing, aggregating | key, namespace | the value |
/// | list | key, namespace | the comma-separated elements |
/// | map | key, namespace, map key | a null flag, then the value |
/// | timers | timestamp, key, namespace | empty |
/// | operator list and union, raw | empty | one element |
/// | broadcast | empty | the whole map |
///
/// A key has the layout of [io.stateward.savepoint.format.KeyLayout], without the key-group prefix.
/// The readers share the cursor's buffers, and are valid until [#next].
public abstract sealed class RecordCursor implements AutoCloseable
    permits CanonicalCursor, HeapCursor, DatabaseCursor, RawKeyedCursor, OperatorStateCursor {
  private static final byte[] EMPTY_BYTES = new byte[0];

  record Request(
      RecordSplit split,
      Predicate<State> stateFilter,
      ValueDecoder decoder,
      Consumer<RecordReadError> errorHandler) {}

  final Request request;
  final ByteReader key = ByteReader.of("", EMPTY_BYTES);
  final ByteReader value = ByteReader.of("", EMPTY_BYTES);
  @Nullable State state;
  int keyGroup = -1;

  private final int unitCount;
  private int unit = -1;
  private boolean inUnit;
  private int keyLength;
  private long valueLength;

  /// @param unitCount the number of independently readable unitCount, such as key groups
  RecordCursor(Request request, int unitCount) {
    this.request = request;
    this.unitCount = unitCount;
  }

  /// Positions the cursor at the start of `unit`. Returns false if the unit has nothing to read.
  abstract boolean enterUnit(int unit);

  /// Advances to the next record of the current unit. Returns false at the end of the unit.
  abstract boolean advanceRecord();

  /// Describes the current unit for error messages.
  String describeUnit() {
    return "key group " + keyGroup;
  }

  /// Whether `failure` would recur in every remaining unit, so that the cursor must stop.
  boolean isFatal(SnapshotException failure) {
    return failure instanceof UnreadableSnapshotException
        && !(failure instanceof ValueTooLargeException);
  }

  /// Advances to the next record. Returns false at the end of the split.
  public final boolean next() {
    while (true) {
      try {
        if (inUnit && advanceRecord()) {
          keyLength = (int) key.remaining();
          valueLength = value.remaining();
          return true;
        }
        inUnit = false;
        if (unit + 1 >= unitCount) {
          return false;
        }
        inUnit = enterUnit(++unit);
      } catch (SnapshotException | UndecodableException e) {
        inUnit = false;
        String location = describeUnit();
        if (e instanceof SnapshotException failure && isFatal(failure)) {
          unit = unitCount;
          location = "from " + location + " on";
        }
        reportError(location, e);
      }
    }
  }

  /// The record's state, from its subtask's header. A split has one instance per state.
  public final State state() {
    return requireNonNull(state);
  }

  /// Whether [#state()] is the same instance as `expected`. Detects a state change without
  /// `equals`.
  @SuppressWarnings("ReferenceEquality")
  public final boolean isCurrentState(State expected) {
    return state == expected;
  }

  /// Passes `corruption`, which the caller detected in the current record, to the error handler.
  public final void reportError(SnapshotException corruption) {
    reportError(describeUnit(), corruption);
  }

  private void reportError(String location, RuntimeException cause) {
    request
        .errorHandler()
        .accept(
            new RecordReadError(
                request.split().operator(), request.split().subtask(), location, cause));
  }

  /// The record's key group, or -1 for operator state.
  public final int keyGroup() {
    return keyGroup;
  }

  public final ByteReader key() {
    return key;
  }

  /// The reader of the record's value. A large value may be streamed instead of buffered.
  public final ByteReader value() {
    return value;
  }

  public final int keyLength() {
    return keyLength;
  }

  public final long valueLength() {
    return valueLength;
  }

  @Override
  public abstract void close();

  /// Returns, for each state index of the split, whether the state is selected.
  final boolean[] getSelectedStateMask() {
    List<State> states = request.split().states();
    boolean[] selected = new boolean[states.size()];
    for (int i = 0; i < selected.length; i++) {
      selected[i] = request.stateFilter().test(states.get(i));
    }
    return selected;
  }

  final int enterKeyGroup(int index) {
    keyGroup = request.split().keyGroups().start() + index;
    return keyGroup;
  }

  static void resetReader(
      ByteReader reader, ByteReader origin, long offset, GrowableByteArray bytes) {
    reader.reset(origin.file(), offset, bytes.array(), 0, bytes.length());
  }

  /// Consumes one value of `type` from `in`, and appends its serialized bytes to `target`.
  final void copyValue(StoredType type, ByteReader in, GrowableByteArray target) {
    long start = in.mark();
    request.decoder().skip(type, in);
    target.add(in.array(), in.indexOf(start), (int) (in.offset() - start));
    in.releaseMark(start);
  }

  static void requireEndOfInput(ByteReader in) {
    if (in.hasRemaining()) {
      throw in.newCorruptionException("unexpected trailing bytes after the end of the key group");
    }
  }
}
