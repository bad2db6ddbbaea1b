package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.Snapshot;
import io.stateward.savepoint.StateRef;
import io.stateward.savepoint.header.StateKind;
import io.stateward.savepoint.io.SelectionException;
import io.stateward.savepoint.storage.Location;
import java.io.Serializable;
import java.util.function.IntFunction;

/// The import of one file into one state.
///
/// @param defaultLastWrite the last-write time of a row that has none, in epoch milliseconds
record RowImport(
    Snapshot snapshot,
    StateRef target,
    ImportFile file,
    long defaultLastWrite,
    EditSummary summary) {
  /// An import whose state is not yet resolved.
  record Request(String selector, Location file, long defaultLastWrite) implements Serializable {}

  static void resolveEdits(Edits edits, ResolvedEdits resolvedEdits) {
    for (Request request : edits.imports) {
      StateRef target = resolvedEdits.snapshot.state(request.selector);
      OperatorPlan plan = resolvedEdits.getPlan(target.operator());
      if (!plan.retainsState(target.state())) {
        throw new SelectionException("State " + target + " is both dropped and edited.");
      }
      if (target.state().kind() == StateKind.RAW) {
        throw new SelectionException("State " + target + " is raw, and has no rows to import.");
      }
      var file = new ImportFile(plan.getStorage(), request.file);
      if (file.listFiles().isEmpty()) {
        throw new SelectionException(request.file + " has no files to import.");
      }
      EditSummary summary =
          resolvedEdits.addCountedSummary("Import " + request.file + " into " + target, "row");
      plan.imports.add(
          new RowImport(resolvedEdits.snapshot, target, file, request.defaultLastWrite, summary));
    }
  }

  /// Passes on the rows that name the target or no state. If there is none, the file must be the
  /// dump of one other state, and all its rows are passed on.
  ///
  /// @param handlerFactory see [ImportScan#readRows]
  void readRows(int threadCount, IntFunction<ImportScan.RowHandler> handlerFactory) {
    ImportFilter filter =
        ImportScan.readRows(file, threadCount, this::createFilter, handlerFactory);
    if (filter.acceptedCount == 0 && filter.hasSkippedOneState()) {
      filter =
          ImportScan.readRows(
              file, threadCount, () -> createFilter().acceptAllRows(), handlerFactory);
    }
    filter.rejectUnknownState();
    summary.matches.add(filter.acceptedCount);
  }

  private ImportFilter createFilter() {
    return new ImportFilter(snapshot, target, file);
  }
}
