package io.stateward.flink.batch;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.stateward.flink.job.FlinkHome;
import io.stateward.savepoint.row.RowTask;
import io.stateward.savepoint.work.SnapshotOperation;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class TaskLibrariesTest {
  private static final String ROOT_PACKAGE = "io.stateward";

  @Test
  void includesEveryClassReachableFromTasks() {
    var pending = new ArrayDeque<JavaClass>();
    new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages(ROOT_PACKAGE)
            .stream()
            .filter(TaskLibrariesTest::isLoadedByTasks)
            .forEach(pending::add);
    Set<JavaClass> reached = new HashSet<>();
    while (!pending.isEmpty()) {
      JavaClass type = pending.remove().getBaseComponentType();
      if (type.getPackageName().startsWith(ROOT_PACKAGE) && reached.add(type)) {
        type.getDirectDependenciesFromSelf().forEach(edge -> pending.add(edge.getTargetClass()));
      }
    }
    List<String> shippedPaths = TaskLibraries.listPaths(true);

    assertThat(reached)
        .hasSizeGreaterThan(100)
        .allSatisfy(type ->
            assertThat(FlinkHome.locateClass(type.reflect()))
                .as(type.getName())
                .isIn(shippedPaths));
  }

  @Test
  void includesDuckDbOnlyForSql() {
    String duckDb = FlinkHome.locateClass(org.duckdb.DuckDBDriver.class);

    assertThat(TaskLibraries.listPaths(true)).contains(duckDb);
    assertThat(TaskLibraries.listPaths(false)).doesNotContain(duckDb);
  }

  /// The function, what is deserialized with it, and the packages of the service providers.
  private static boolean isLoadedByTasks(JavaClass type) {
    return type.isEquivalentTo(TaskExecutionFunction.class)
        || type.isAssignableTo(SnapshotOperation.class)
        || type.isAssignableTo(RowTask.class)
        || type.getPackageName().matches("io\\.stateward\\.savepoint\\.(hadoop|sql)");
  }
}
