package io.stateward.savepoint.check;

import io.stateward.common.Internal;
import io.stateward.remedy.Remedy;
import io.stateward.savepoint.Relocation;

/// Formats the remedy for a checkpoint that was moved.
@Internal
public final class RelocationHint {
  private RelocationHint() {}

  /// Returns a sentence on how to write a restorable copy of the checkpoint at `snapshotPath`.
  public static String format(String snapshotPath, Relocation relocation) {
    var mapping =
        new Remedy.MapPrefix(relocation.oldPrefix().toString(), relocation.newPrefix().toString());
    return "The checkpoint was moved. Write a restorable copy with: "
        + new Remedy.CopyCheckpoint(snapshotPath, mapping).format();
  }
}
