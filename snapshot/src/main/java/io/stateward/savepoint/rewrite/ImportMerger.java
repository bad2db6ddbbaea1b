package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.format.ListFraming;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.header.StateHeader;
import io.stateward.savepoint.header.StateKind;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.type.StoredType;
import io.stateward.savepoint.value.UndecodableException;
import io.stateward.savepoint.value.ValueDecoder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;

/// Combines the stored record and the imported rows of each key. Its input is sorted by key, in the
/// format of [KeyedImporter]. The records of other states pass through.
final class ImportMerger implements RecordSink {
  private final OperatorPlan plan;
  private final StateHeader header;
  private final BitSet importedStates;
  private final ValueDecoder decoder;
  private final RecordSink sink;
  private final GrowableByteArray key = new GrowableByteArray();
  private final GrowableByteArray value = new GrowableByteArray();
  private final List<ImportedElement> imported = new ArrayList<>();
  private final ByteReader keyReader = ByteReader.of("", new byte[0]);
  private final ByteReader valueReader = ByteReader.of("", new byte[0]);
  private int keyGroup;

  /// The state of the withheld key, or -1 if there is none.
  private int stateIndex = -1;

  private StateKind stateKind = StateKind.VALUE;

  // The origin of `value`, unless the state is a list, whose rows are in `imported`.
  private int importIndex;
  private long position;

  ImportMerger(OperatorPlan plan, StateHeader header, ValueDecoder decoder, RecordSink sink) {
    this.plan = plan;
    this.header = header;
    this.importedStates = new KeyedImporter(plan, header).findImportedStates();
    this.decoder = decoder;
    this.sink = sink;
  }

  @Override
  public void add(int group, int state, ByteReader nextKey, ByteReader nextValue)
      throws IOException {
    if (!importedStates.get(state)) {
      flush();
      sink.add(group, state, nextKey, nextValue);
      return;
    }
    int keyLength = (int) nextKey.remaining();
    int keyIndex = nextKey.consumeBytes(keyLength);
    if (state != stateIndex
        || group != keyGroup
        || !key.contentEquals(nextKey.array(), keyIndex, keyLength)) {
      flush();
      keyGroup = group;
      stateIndex = state;
      stateKind = header.states().get(state).kind();
      importIndex = KeyedImporter.STORED;
      key.set(nextKey.array(), keyIndex, keyLength);
    }
    addValue(nextValue);
  }

  /// Passes on an imported value without copying it.
  @Override
  public void addUnique(int group, int state, ByteReader nextKey, ByteReader nextValue)
      throws IOException {
    if (!importedStates.get(state) || header.states().get(state).kind() == StateKind.LIST) {
      add(group, state, nextKey, nextValue);
      return;
    }
    flush();
    if (nextValue.readInt() != KeyedImporter.STORED) {
      nextValue.consumeBytes(Long.BYTES);
    }
    sink.add(group, state, nextKey, nextValue);
  }

  /// The records of one key can arrive in any order.
  private void addValue(ByteReader nextValue) {
    int nextImportIndex = nextValue.readInt();
    if (nextImportIndex != KeyedImporter.STORED) {
      long nextPosition = nextValue.readLong();
      if (stateKind == StateKind.LIST) {
        int index = nextValue.readInt();
        byte[] element = nextValue.readBytes((int) nextValue.remaining());
        imported.add(createElement(nextImportIndex, nextPosition, index, element));
        return;
      }
      if (importIndex != KeyedImporter.STORED && stateKind != StateKind.TIMERS) {
        imported.add(createElement(importIndex, position, -1, new byte[0]));
        imported.add(createElement(nextImportIndex, nextPosition, -1, new byte[0]));
        sortImportedRows();
        throw imported.getLast().newDuplicateRejection(imported.getFirst());
      }
      importIndex = nextImportIndex;
      position = nextPosition;
    } else if (importIndex != KeyedImporter.STORED) {
      nextValue.skip(nextValue.remaining());
      return;
    }
    value.truncate(0);
    value.add(nextValue, (int) nextValue.remaining());
  }

  private ImportedElement createElement(int source, long rowPosition, int index, byte[] bytes) {
    return new ImportedElement(plan.imports.get(source), rowPosition, index, bytes);
  }

  private void sortImportedRows() {
    imported.sort(
        Comparator.comparingInt((ImportedElement row) -> plan.imports.indexOf(row.source()))
            .thenComparingLong(ImportedElement::position));
  }

  /// Passes on what is withheld. Call it after the last record.
  void flush() throws IOException {
    if (stateIndex < 0) {
      return;
    }
    if (!imported.isEmpty()) {
      sortImportedRows();
      mergeList(header.states().get(stateIndex));
      imported.clear();
    }
    sink.add(
        keyGroup, stateIndex, keyReader.reset("", 0, key.array(), 0, key.length()), readValue());
    stateIndex = -1;
    value.truncate(0);
  }

  private void mergeList(State state) {
    List<byte[]> elements = new ArrayList<>();
    try {
      for (ByteReader in = readValue(); in.hasRemaining(); ) {
        ListFraming.skipSeparator(in, elements.size());
        elements.add(readValueBytes(state.type().parts().getFirst(), in, decoder));
      }
    } catch (UndecodableException e) {
      ImportedElement first = imported.getFirst();
      throw first
          .source()
          .file()
          .newRejection(first.position(), "whose stored list is undecodable: " + e.getMessage());
    }
    ImportedElement.mergeIntoList(imported, elements);
    value.truncate(0);
    for (int index = 0; index < elements.size(); index++) {
      if (index > 0) {
        ListFraming.appendSeparator(value);
      }
      value.add(elements.get(index), 0, elements.get(index).length);
    }
  }

  /// Consumes one value of `in`, which must be backed by an array, and returns its bytes.
  static byte[] readValueBytes(StoredType type, ByteReader in, ValueDecoder decoder) {
    long start = in.offset();
    decoder.skip(type, in);
    return in.copyBytesSince(start);
  }

  private ByteReader readValue() {
    return valueReader.reset("", 0, value.array(), 0, value.length());
  }
}
