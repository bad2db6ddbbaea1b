package io.stateward.savepoint.housekeeping;

import io.stateward.savepoint.io.ProgressListener;
import io.stateward.savepoint.storage.Location;
import io.stateward.savepoint.storage.Storage;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;

/// A planned deletion, which can be previewed or applied.
public final class DeletionOperation {
  /// Creates a plan from the current contents of the storage.
  interface Planner {
    /// Scans the storage and selects the files to delete.
    ///
    /// @param deletable whether the snapshot in a directory is eligible for deletion
    DeletionPlan createPlan(Predicate<Location> deletable);
  }

  private final Storage storage;
  private final Planner planner;
  private final DeletionPlan plan;

  DeletionOperation(Storage storage, Planner planner) {
    this.storage = storage;
    this.planner = planner;
    this.plan = planner.createPlan(_ -> true);
  }

  public DeletionPlan plan() {
    return plan;
  }

  /// Whether [#apply] can move files to a trash.
  public boolean hasTrash() {
    return storage.hasTrash(plan.directory());
  }

  /// Creates the plan again, and deletes the intersection of both plans. This retains a file that a
  /// job started to reference after the first scan, or whose ownership moved between jobs during a
  /// scan.
  ///
  /// @param skipTrash whether to delete permanently even if the file system has a trash
  /// @param progress receives file counts, not byte counts
  /// @return the plan that was executed
  public DeletionPlan apply(boolean skipTrash, ProgressListener progress) {
    if (plan.getAllFiles().isEmpty() && plan.directories().isEmpty()) {
      return plan;
    }
    Set<Location> planned = new HashSet<>(plan.directories());
    plan.dataFiles().forEach(file -> planned.add(file.location()));
    DeletionPlan secondPlan = planner.createPlan(planned::contains);
    DeletionPlan intersection =
        secondPlan.withDataFiles(
            secondPlan.dataFiles().stream()
                .filter(file -> planned.contains(file.location()))
                .toList());
    return new DeletionExecutor(storage, !skipTrash && hasTrash())
        .executePlan(intersection, progress);
  }
}
