package io.stateward.savepoint.rewrite;

import static java.util.Objects.requireNonNull;

import io.stateward.savepoint.StatePartition;
import io.stateward.savepoint.header.State;
import io.stateward.savepoint.header.StateKind;
import io.stateward.savepoint.io.ByteReader;
import io.stateward.savepoint.io.GrowableByteArray;
import io.stateward.savepoint.row.RowLayout;
import io.stateward.savepoint.value.UndecodableException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/// The imported rows of one list, union or broadcast state. They are held in memory, as Flink holds
/// such a state.
///
/// List elements without a subtask are distributed round-robin. Each subtask must have the same
/// broadcast entries, so a subtask that no row names gets those of the first that is named.
final class OperatorStateImporter {
  /// @param mapKey empty for a list element
  private record Entry(ByteBuffer mapKey, ImportedElement element) {}

  private final State state;
  private final RewriteTaskContext context;
  private final List<Integer> subtasks;
  private final SortedMap<Integer, List<Entry>> entriesBySubtask = new TreeMap<>();
  private final List<Entry> sharedEntries = new ArrayList<>();
  private int unassignedCount;

  /// Reads the imports of `stored`.
  OperatorStateImporter(OperatorPlan plan, State stored, RewriteTaskContext context) {
    this.state = plan.listOutputStates(stored).getFirst().state();
    this.context = context;
    subtasks =
        plan.operator.parts().stream()
            .filter(part ->
                part.states().stream().map(State::identity).anyMatch(stored.identity()::equals))
            .map(StatePartition::subtask)
            .toList();
    for (RowImport source : plan.listImports(stored)) {
      var encoder = new RowEncoder(source, state, null, context.outputClasses());
      source.readRows(1, _ -> row -> addRow(source, encoder, row));
    }
  }

  private void addRow(RowImport source, RowEncoder encoder, ImportedRow row) {
    encoder.checkColumns(row);
    boolean isBroadcast = state.kind() == StateKind.BROADCAST;
    var mapKey = new GrowableByteArray();
    if (isBroadcast) {
      encoder.appendMapKey(row, mapKey);
    }
    var value = new GrowableByteArray();
    encoder.appendValue(row, value);
    int index = row.getIndex(ImportColumn.INDEX);
    var entry =
        new Entry(
            ByteBuffer.wrap(mapKey.toByteArray()),
            new ImportedElement(source, row.position, index, value.toByteArray()));
    int subtask = row.getIndex(ImportColumn.SUBTASK);
    if (subtask < 0 && isBroadcast) {
      sharedEntries.add(entry);
      return;
    }
    if (subtask < 0 && index >= 0 && subtasks.size() > 1) {
      throw new InvalidRowException(ImportColumn.SUBTASK, "a row with an index needs a subtask");
    }
    if (subtask < 0) {
      subtask = subtasks.get(unassignedCount++ % subtasks.size());
    } else if (!subtasks.contains(subtask)) {
      throw new InvalidRowException(
          ImportColumn.SUBTASK,
          "subtask %d is not among the %d that have this state"
              .formatted(subtask, subtasks.size()));
    }
    entriesBySubtask.computeIfAbsent(subtask, _ -> new ArrayList<>()).add(entry);
  }

  /// Merges the rows of `subtask` into `records`: its list elements, or its one broadcast map.
  void mergeRecords(int subtask, List<byte[]> records) {
    List<Entry> entries = entriesBySubtask.getOrDefault(subtask, List.of());
    if (state.kind() != StateKind.BROADCAST) {
      ImportedElement.mergeIntoList(entries.stream().map(Entry::element).toList(), records);
      return;
    }
    List<Entry> imported = new ArrayList<>(sharedEntries);
    imported.addAll(
        entries.isEmpty() && !entriesBySubtask.isEmpty()
            ? entriesBySubtask.firstEntry().getValue()
            : entries);
    if (imported.isEmpty()) {
      return;
    }
    Map<ByteBuffer, byte[]> map = new LinkedHashMap<>();
    records.forEach(record -> readStoredEntries(record, imported.getFirst().element, map));
    Map<ByteBuffer, ImportedElement> seen = new HashMap<>();
    for (Entry entry : imported) {
      ImportedElement first = seen.put(entry.mapKey, entry.element);
      if (first != null) {
        throw entry.element.newDuplicateRejection(first);
      }
      map.put(entry.mapKey, entry.element.bytes());
    }
    var merged = new GrowableByteArray();
    merged.addInt(map.size());
    map.forEach((mapKey, value) -> {
      int keyIndex = merged.extend(mapKey.limit());
      mapKey.get(0, merged.array(), keyIndex, mapKey.limit());
      merged.add(value, 0, value.length);
    });
    records.clear();
    records.add(merged.toByteArray());
  }

  private void readStoredEntries(byte[] record, ImportedElement row, Map<ByteBuffer, byte[]> map) {
    RowLayout layout = RowLayout.of(state);
    ByteReader in = ByteReader.of(state.name(), record);
    try {
      for (int remaining = in.readCount(1); remaining > 0; remaining--) {
        map.put(
            ByteBuffer.wrap(
                ImportMerger.readValueBytes(
                    requireNonNull(layout.mapKey()), in, context.outputDecoder())),
            ImportMerger.readValueBytes(layout.value(), in, context.outputDecoder()));
      }
    } catch (UndecodableException e) {
      throw row.source()
          .file()
          .newRejection(row.position(), "whose stored map is undecodable: " + e.getMessage());
    }
  }
}
