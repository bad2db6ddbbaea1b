package io.stateward.savepoint.rewrite;

import static java.util.Objects.requireNonNull;

import io.stateward.savepoint.format.KeyLayout;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.header.StateHeader;
import io.stateward.savepoint.header.StateKind;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.row.KeyGroupAssigner;
import io.stateward.savepoint.type.StoredType;
import io.stateward.savepoint.value.UndecodableException;
import io.stateward.savepoint.value.UserClasses;
import io.stateward.savepoint.value.ValueDecoder;
import java.util.BitSet;
import java.util.List;

/// Adds an operator's imported keyed rows to the sort of its stored records, after which
/// [ImportMerger] combines those that have equal keys.
///
/// In the sort, each value of a state that has an import starts with the index of its import, or
/// with [#STORED]. An imported one continues with its position, and in a list with its index.
final class KeyedImporter {
  static final int STORED = -1;

  private final OperatorPlan plan;
  private final StateHeader header;

  /// @param header the new header
  KeyedImporter(OperatorPlan plan, StateHeader header) {
    this.plan = plan;
    this.header = header;
  }

  /// Returns the indexes in the header of the states that have an import.
  BitSet findImportedStates() {
    var indexes = new BitSet();
    plan.imports.stream()
        .filter(source -> source.target().state().kind().isKeyed())
        .forEach(source -> indexes.set(getStateIndex(source)));
    return indexes;
  }

  /// Returns a sink that marks the stored records for [ImportMerger], and passes them to `sorter`.
  RecordSink markStoredRecords(RecordSink sorter) {
    BitSet importedStates = findImportedStates();
    var value = new GrowableByteArray();
    ByteReader reader = ByteReader.of("", new byte[0]);
    return (group, state, storedKey, storedValue) -> {
      if (importedStates.get(state)) {
        value.truncate(0);
        value.addInt(STORED);
        value.add(storedValue, (int) storedValue.remaining());
      }
      sorter.add(
          group,
          state,
          storedKey,
          importedStates.get(state)
              ? reader.reset("", 0, value.array(), 0, value.length())
              : storedValue);
    };
  }

  /// Reads, encodes and hashes the imported rows, on `threadCount` threads.
  void transferRows(UserClasses classes, KeyGroupPartitioner partitioner, int threadCount) {
    for (int index = 0; index < plan.imports.size(); index++) {
      RowImport source = plan.imports.get(index);
      if (source.target().state().kind().isKeyed()) {
        checkKeyType();
        int importIndex = index;
        source.readRows(
            threadCount,
            thread -> new RecordEncoder(importIndex, classes, partitioner.getWriter(thread)));
      }
    }
  }

  /// The hash code of an enum or an array is that of its identity, which differs in each process.
  private void checkKeyType() {
    StoredType type = requireNonNull(header.key()).type();
    if (type instanceof StoredType.Enumeration
        || (type instanceof StoredType.Tuple
            && type.parts().stream().anyMatch(StoredType.Enumeration.class::isInstance))) {
      throw RewritePreconditions.newRejectionException(
          plan, "its key " + type.typeName() + " has an enum, whose hashCode differs in the job");
    }
  }

  private int getStateIndex(RowImport source) {
    List<String> identities = header.states().stream().map(State::identity).toList();
    return identities.indexOf(
        plan.listOutputStates(source.target().state()).getFirst().state().identity());
  }

  /// Encodes one thread's rows of one import.
  private final class RecordEncoder implements ImportScan.RowHandler {
    private final int importIndex;
    private final int stateIndex;
    private final int keyOffset;
    private final boolean isList;
    private final int maxParallelism = plan.target.maxParallelism();
    private final RowEncoder encoder;
    private final KeyHashCodeReader hashCodeReader;
    private final PartitionWriter sink;
    private final GrowableByteArray record = new GrowableByteArray();
    private final ByteReader keyReader = ByteReader.of("", new byte[0]);

    RecordEncoder(int importIndex, UserClasses classes, PartitionWriter sink) {
      this.importIndex = importIndex;
      this.sink = sink;
      RowImport source = plan.imports.get(importIndex);
      stateIndex = getStateIndex(source);
      State state = header.states().get(stateIndex);
      keyOffset = KeyLayout.getKeyOffset(state.kind());
      isList = state.kind() == StateKind.LIST;
      encoder = new RowEncoder(source, state, header.key(), classes);
      hashCodeReader =
          new KeyHashCodeReader(requireNonNull(header.key()), new ValueDecoder(classes));
    }

    @Override
    public void handleRow(ImportedRow row) {
      encoder.checkColumns(row);
      record.truncate(0);
      encoder.appendKey(row, record);
      int keyLength = record.length();
      record.addInt(importIndex);
      record.addLong(row.position);
      if (isList) {
        record.addInt(row.getIndex(ImportColumn.INDEX));
      }
      encoder.appendValue(row, record);
      int keyGroup = KeyGroupAssigner.ofHash(computeHashCode(keyLength), maxParallelism);
      sink.add(keyGroup, stateIndex, record, keyLength);
    }

    private int computeHashCode(int keyLength) {
      try {
        return hashCodeReader.readHashCode(
            keyReader.reset("", 0, record.array(), keyOffset, keyLength - keyOffset));
      } catch (UndecodableException e) {
        throw new InvalidRowException(
            ImportColumn.KEY,
            "its key group requires the hashCode of " + e.typeName() + ": " + e.getMessage());
      }
    }
  }
}
