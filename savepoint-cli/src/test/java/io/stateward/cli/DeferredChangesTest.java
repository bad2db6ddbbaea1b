package io.stateward.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.cli.JobVariant.SpecJob;
import io.stateward.flink.job.JobPlan;
import io.stateward.flink.job.Program;
import io.stateward.flink.job.ProgramSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.ObjectPath;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// A SQL script changes no plan file and no catalog unless its job is submitted.
@Timeout(240)
class DeferredChangesTest {
  private static final String SOURCE =
      "(n INT) WITH ('connector' = 'datagen', 'number-of-rows' = '3')";
  private static final String TABLES =
      "CREATE TABLE numbers "
          + SOURCE
          + ";\nCREATE TABLE sink (n INT) WITH ('connector' = 'blackhole');\n";

  private static final String CATALOG_CHANGES =
      """
      ALTER TABLE numbers ADD doubled AS n * 2;
      ALTER TABLE sink RENAME TO renamed;
      CREATE TABLE IF NOT EXISTS numbers (other STRING) WITH ('connector' = 'datagen');
      CREATE DATABASE scratch;
      CREATE VIEW scratch.removed AS SELECT 1;
      DROP DATABASE scratch CASCADE;
      CREATE DATABASE scratch;
      CREATE VIEW scratch.doubles AS SELECT doubled FROM numbers;
      CREATE FUNCTION note AS 'io.stateward.cli.changes.AppendToFileFunction';
      CREATE TABLE dropped (n INT);
      DROP TABLE dropped;
      ALTER CATALOG persistent SET ('unused' = 'x');
      CALL main.record('%s');
      SHOW DATABASES; SHOW TABLES; SHOW TABLES FROM scratch; SHOW USER FUNCTIONS; DESCRIBE numbers;
      """;
  private static final String CREATE_TABLE_AS =
      "CREATE TABLE result_table WITH ('connector' = 'blackhole') AS SELECT * FROM scratch.doubles;";

  @RegisterExtension final CliExtension shell = new CliExtension();
  @TempDir Path temp;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "COMPILE AND EXECUTE PLAN 'FILE' FOR INSERT INTO sink SELECT n FROM numbers WHERE n > LIMIT;",
        "COMPILE PLAN 'FILE' FOR INSERT INTO sink SELECT n FROM numbers WHERE n > LIMIT; EXECUTE PLAN 'FILE';",
        "COMPILE PLAN 'FILE' IF NOT EXISTS FOR STATEMENT SET BEGIN INSERT INTO sink SELECT n FROM numbers WHERE n > LIMIT; END; EXECUTE PLAN 'file:FILE';"
      })
  void writesPlanFileOnlyOnSubmission(String template) throws Exception {
    Path plan = temp.resolve("plans/plan.json");
    String script = TABLES + template.replace("FILE", plan.toString());
    Path unsubmittedScript = writeScript(script.replace("LIMIT", "111"));

    assertThat(shell.run("info", unsubmittedScript).assertSuccess().out()).contains("111");
    shell.run("check", getIncompatibleSavepoint(), unsubmittedScript).assertExitCode(1);
    shell.run("run", "-s", getIncompatibleSavepoint(), unsubmittedScript).assertExitCode(1);
    assertThat(plan.getParent()).doesNotExist();

    Path submittedScript = writeScript(script.replace("LIMIT", "222"));
    shell.run("run", "-n", "-s", getIncompatibleSavepoint(), submittedScript).assertSuccess();
    assertThat(plan).content().contains("> 222").doesNotContain("> 111");
  }

  @Test
  void readsExistingPlanFileWithoutOverwriting() throws Exception {
    Path plan = temp.resolve("plan.json");
    String query = " PLAN '" + plan + "' FOR INSERT INTO sink SELECT n FROM numbers WHERE n > ";
    shell.run("run", writeScript(TABLES + "COMPILE" + query + "111;")).assertSuccess();
    String original = Files.readString(plan);
    Path recompile = writeScript(TABLES + "COMPILE" + query + "222; EXECUTE PLAN '" + plan + "';");

    assertThat(
            shell
                .run("info", writeScript(TABLES + "COMPILE AND EXECUTE" + query + "222;"))
                .assertSuccess()
                .out())
        .contains("> 111");
    shell.run("info", recompile).assertError(3, "line 3: Cannot overwrite the plan file");
    assertThat(
            shell.run("info", "-Dtable.plan.force-recompile=true", recompile).assertSuccess().out())
        .contains("> 222");
    assertThat(plan).hasContent(original);
  }

  @Test
  void keepsCatalogUnchangedWithoutSubmission() throws Exception {
    String id = createPopulatedCatalog("unsubmitted");
    Map<String, String> before = describeCatalog(id);
    Path store = temp.resolve("store");
    Path script =
        writeScript(
            useFileStore(store) + useCatalog(id) + CATALOG_CHANGES.formatted(id) + CREATE_TABLE_AS);

    assertThat(shell.run("info", script).assertSuccess().out()).contains("result_table", "(n * 2)");
    shell.run("check", getIncompatibleSavepoint(), script).assertExitCode(1);
    shell.run("run", "-s", getIncompatibleSavepoint(), script).assertExitCode(1);

    assertThat(describeCatalog(id)).isEqualTo(before);
    assertThat(PersistentCatalogFactory.PROCEDURE_CALLS).doesNotContain(id);
    assertThat(store).doesNotExist();
  }

  @Test
  void producesSameCatalogWithDeferredChanges() throws Exception {
    String immediateId = createPopulatedCatalog("immediate");
    String deferredId = createPopulatedCatalog("deferred");

    List<String> expectedOutput = runCatalogChanges(immediateId, false);
    List<String> output = runCatalogChanges(deferredId, true);

    assertThat(output)
        .containsExactlyInAnyOrderElementsOf(expectedOutput)
        .anyMatch(line -> line.contains("renamed"));
    assertThat(describeCatalog(deferredId))
        .isEqualTo(describeCatalog(immediateId))
        .containsKey("scratch.doubles");
    assertThat(PersistentCatalogFactory.PROCEDURE_CALLS).containsOnlyOnce(deferredId);
    assertThat(Path.of(deferredId, "persistent.yaml")).content().contains("unused");
  }

  @Test
  void changesStoredCatalogOnlyOnSubmission() throws Exception {
    String id = createPopulatedCatalog("stored");
    String store = useFileStore(temp.resolve("store"));
    shell.run("run", writeScript(store + useCatalog(id))).assertSuccess();
    Path script =
        writeScript(
            store
                + "USE CATALOG persistent; CREATE OR REPLACE TABLE sink WITH ('connector' = 'print')"
                + " AS SELECT n FROM numbers;");

    try (Program program = openProgram(script)) {
      JobPlan plan = program.planFirstJob();
      assertThat(describeCatalog(id).get("main.sink")).contains("blackhole");
      plan.applyDeferredChanges();
      assertThat(describeCatalog(id).get("main.sink")).contains("print");
    }
  }

  private List<String> runCatalogChanges(String id, boolean deferred) throws Exception {
    var output = new ArrayList<String>();
    Path script =
        writeScript(useFileStore(Path.of(id)) + useCatalog(id) + CATALOG_CHANGES.formatted(id));
    try (Program program = openProgram(script)) {
      if (deferred) {
        program.deferChanges();
      }
      program.run(
          _ -> {
            throw new AssertionError("the script has no job");
          },
          output::add);
    }
    return output;
  }

  private String createPopulatedCatalog(String name) throws IOException {
    String id = temp.resolve(name).toString();
    shell.run("run", writeScript(useCatalog(id) + TABLES)).assertSuccess();
    return id;
  }

  private static Map<String, String> describeCatalog(String id) throws Exception {
    Catalog catalog = PersistentCatalogFactory.getCatalog(id);
    var description = new TreeMap<String, String>();
    for (String database : catalog.listDatabases()) {
      description.put(database, catalog.listFunctions(database).toString());
      for (String name : catalog.listTables(database)) {
        var table = catalog.getTable(new ObjectPath(database, name));
        description.put(
            database + "." + name, table.getUnresolvedSchema() + " " + table.getOptions());
      }
    }
    return description;
  }

  private static Program openProgram(Path script) throws IOException {
    return Program.open(
        new ProgramSource(script.toString(), null, List.of(), List.of()), new Configuration());
  }

  private static String useCatalog(String id) {
    return "CREATE CATALOG persistent WITH ('type' = 'persistent', 'id' = '%s'); USE CATALOG persistent;\n"
        .formatted(id);
  }

  private static String useFileStore(Path directory) {
    return "SET 'table.catalog-store.kind' = 'file'; SET 'table.catalog-store.file.path' = '%s';\n"
        .formatted(directory);
  }

  /// Returns a savepoint whose state matches no operator of these scripts.
  private static Path getIncompatibleSavepoint() throws Exception {
    return RestoreTestUtils.takeSavepoint(
            new SpecJob("source:S,uid keyed:A,uid,name list:B,uid,name"))
        .savepoint();
  }

  private Path writeScript(String text) throws IOException {
    return Files.writeString(Files.createTempFile(temp, "job", ".sql"), text);
  }
}
