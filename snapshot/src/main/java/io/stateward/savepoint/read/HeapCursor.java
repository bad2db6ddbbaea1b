package io.stateward.savepoint.read;

import static java.util.Objects.requireNonNull;

import io.stateward.savepoint.StatePartition;
import io.stateward.savepoint.format.KeyLayout;
import io.stateward.savepoint.format.ListFraming;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.header.StateKind;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.metadata.OffsetIndex;
import io.stateward.savepoint.type.StoredType;
import java.util.BitSet;

/// Reads the heap backend's format, and converts each entry to canonical records.
///
/// A key group consists of its id and, for each state, the state index, an entry count and the
/// entries. An entry is a namespace, a key and a value, or a timer. No lengths are stored, so every
/// value must be parsed.
final class HeapCursor extends RecordCursor {
  private final StatePartition.Keyed partition;
  private final OffsetIndex offsetIndex;
  private final RangeReader rangeReader;
  private final boolean[] selectedStates = getSelectedStateMask();
  private final BitSet visitedStates = new BitSet();
  private final GrowableByteArray namespace = new GrowableByteArray();
  private final GrowableByteArray keyBytes = new GrowableByteArray();
  private final GrowableByteArray valueBytes = new GrowableByteArray();
  private ByteReader in = value;
  private boolean stateSelected;
  private KeyLayout keyLayout = KeyLayout.WITHOUT_LENGTHS;
  private int remainingSelectedStates;
  private int remainingEntries;
  private int remainingMapEntries;
  private int mapKeyOffset;

  HeapCursor(Request request, StatePartition.Keyed partition) {
    super(request, request.split().keyGroups().size());
    this.partition = partition;
    this.offsetIndex = OffsetIndex.of(partition.handle());
    this.rangeReader =
        new RangeReader(request.split().operator().files(), partition.handle().stream());
  }

  @Override
  boolean enterUnit(int unit) {
    long start = partition.handle().offsets().getOffset(enterKeyGroup(unit));
    ByteReader stored = rangeReader.openRange(start, offsetIndex.getLengthAt(start));
    int storedKeyGroup = stored.readInt();
    if (storedKeyGroup != keyGroup) {
      throw stored.newCorruptionException(
          "key group id mismatch: expected " + keyGroup + ", found " + storedKeyGroup);
    }
    in = rangeReader.openContents(partition.header().compressed());
    visitedStates.clear();
    remainingSelectedStates = 0;
    for (boolean selected : selectedStates) {
      remainingSelectedStates += selected ? 1 : 0;
    }
    remainingEntries = 0;
    remainingMapEntries = 0;
    return true;
  }

  @Override
  boolean advanceRecord() {
    while (true) {
      long start = in.offset();
      boolean found;
      if (remainingMapEntries > 0) {
        remainingMapEntries--;
        found = readMapEntry((StoredType.Mapping) state().type());
      } else if (remainingEntries > 0) {
        remainingEntries--;
        found = readEntry(state());
      } else if (advanceState()) {
        continue;
      } else {
        return false;
      }
      if (in.offset() == start) {
        throw in.newCorruptionException("zero-length entry in state '" + state().name() + "'");
      }
      if (found && stateSelected) {
        resetReader(key, in, start, keyBytes);
        resetReader(value, in, start, valueBytes);
        return true;
      }
    }
  }

  private boolean advanceState() {
    if (visitedStates.cardinality() == selectedStates.length) {
      requireEndOfInput(in);
      return false;
    }
    // Skips the remaining states: none is selected, and they may contain undecodable values.
    if (remainingSelectedStates == 0) {
      return false;
    }
    int index = in.readUnsignedShort();
    if (index >= selectedStates.length || visitedStates.get(index)) {
      throw in.newCorruptionException(
          "state index %d is a duplicate or out of range: the header has %d states"
              .formatted(index, selectedStates.length));
    }
    visitedStates.set(index);
    State next = partition.states().get(index);
    state = next;
    stateSelected = selectedStates[index];
    remainingSelectedStates -= stateSelected ? 1 : 0;
    keyLayout = KeyLayout.of(next);
    remainingEntries = in.readCount(1);
    return true;
  }

  private boolean readEntry(State current) {
    keyBytes.truncate(0);
    valueBytes.truncate(0);
    if (current.kind() == StateKind.TIMERS) {
      copyValue(current.type(), in, keyBytes);
      return true;
    }
    namespace.truncate(0);
    copyValue(requireNonNull(current.namespaceType()), in, namespace);
    copyValue(requireNonNull(current.keyType()), in, keyBytes);
    keyLayout.appendLength(keyBytes, keyBytes.length());
    keyBytes.add(namespace.array(), 0, namespace.length());
    keyLayout.appendLength(keyBytes, namespace.length());
    if (current.kind() == StateKind.LIST && current.type() instanceof StoredType.Sequence list) {
      int count = in.readCount(1);
      for (int i = 0; i < count; i++) {
        if (i > 0) {
          ListFraming.appendSeparator(valueBytes);
        }
        copyValue(list.element(), in, valueBytes);
      }
      return count > 0;
    }
    if (current.kind() == StateKind.MAP && current.type() instanceof StoredType.Mapping) {
      remainingMapEntries = in.readCount(1);
      mapKeyOffset = keyBytes.length();
      return false;
    }
    if (current.kind() == StateKind.LIST || current.kind() == StateKind.MAP) {
      throw in.newCorruptionException(
          "serializer type %s is invalid for %s state '%s'"
              .formatted(current.type().typeName(), current.kind().label(), current.name()));
    }
    copyValue(current.type(), in, valueBytes);
    return true;
  }

  private boolean readMapEntry(StoredType.Mapping map) {
    keyBytes.truncate(mapKeyOffset);
    valueBytes.truncate(0);
    copyValue(map.key(), in, keyBytes);
    copyValue(map.value(), in, valueBytes);
    return true;
  }

  @Override
  public void close() {
    rangeReader.close();
  }
}
