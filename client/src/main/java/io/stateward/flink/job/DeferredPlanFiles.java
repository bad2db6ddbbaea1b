package io.stateward.flink.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.core.fs.FileSystem.WriteMode;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.CompiledPlan;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.config.TableConfigOptions;
import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.api.internal.TableResultImpl;
import org.apache.flink.table.api.internal.TableResultInternal;
import org.apache.flink.table.operations.CompileAndExecutePlanOperation;
import org.apache.flink.table.operations.ModifyOperation;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.StatementSetOperation;
import org.apache.flink.table.operations.command.ExecutePlanOperation;
import org.apache.flink.table.operations.ddl.CompilePlanOperation;

/// Executes `COMPILE PLAN` and `EXECUTE PLAN` with the new plan files kept in memory.
final class DeferredPlanFiles {
  private final TableEnvironmentInternal tables;
  private final DeferredChanges changes;

  /// The JSON of each file that is not written yet, by its qualified path.
  private final Map<Path, String> unwritten = new HashMap<>();

  DeferredPlanFiles(TableEnvironmentInternal tables, DeferredChanges changes) {
    this.tables = tables;
    this.changes = changes;
  }

  TableResultInternal compilePlan(CompilePlanOperation operation) throws IOException {
    Path file = qualifyPath(operation.getFilePath());
    boolean overwrite = tables.getConfig().get(TableConfigOptions.PLAN_FORCE_RECOMPILE);
    if (!exists(file) || (overwrite && !operation.isIfNotExists())) {
      var _ = compileAndDefer(file, operation.getOperation(), overwrite);
    } else if (!unwritten.containsKey(file)) {
      // Flink validates or rejects the existing file, and writes nothing.
      return tables.executeInternal(operation);
    } else if (!operation.isIfNotExists()) {
      throw new JobException(
          "Cannot overwrite the plan file '%s', which an earlier statement compiles"
              .formatted(operation.getFilePath()));
    }
    return TableResultImpl.TABLE_RESULT_OK;
  }

  TableResultInternal compileAndExecute(CompileAndExecutePlanOperation operation)
      throws IOException {
    Path file = qualifyPath(operation.getFilePath());
    return exists(file)
        ? executePlan(new ExecutePlanOperation(operation.getFilePath()))
        : (TableResultInternal) compileAndDefer(file, operation.getOperation(), false).execute();
  }

  TableResultInternal executePlan(ExecutePlanOperation operation) throws IOException {
    String json = unwritten.get(qualifyPath(operation.getFilePath()));
    return json == null
        ? tables.executeInternal(operation)
        : (TableResultInternal) tables.executePlan(PlanReference.fromJsonString(json));
  }

  private CompiledPlan compileAndDefer(Path file, Operation operation, boolean overwrite) {
    CompiledPlan plan =
        tables.compilePlan(
            operation instanceof StatementSetOperation set
                ? set.getOperations()
                : List.of((ModifyOperation) operation));
    String json = plan.asJsonString();
    unwritten.put(file, json);
    changes.add(() -> {
      WriteMode mode = overwrite ? WriteMode.OVERWRITE : WriteMode.NO_OVERWRITE;
      try (var out = file.getFileSystem().create(file, mode)) {
        out.write(json.getBytes(UTF_8));
      }
      unwritten.remove(file);
    });
    return plan;
  }

  private boolean exists(Path file) throws IOException {
    return unwritten.containsKey(file) || file.getFileSystem().exists(file);
  }

  private static Path qualifyPath(String location) throws IOException {
    var path = new Path(location);
    return path.makeQualified(path.getFileSystem());
  }
}
