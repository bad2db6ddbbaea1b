package io.stateward;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

/// The dependency rules of `docs/architecture.md` that the module boundaries do not enforce.
class ArchitectureTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .withImportOption(location -> !location.contains("-tests.jar"))
          .importPackages("io.stateward");

  private static final String STORE = "io.stateward.state..";
  private static final String LIBRARY = "io.stateward.savepoint..";
  private static final String COMMAND = "io.stateward.cli..";
  private static final String FLINK = "org.apache.flink..";
  private static final String HADOOP = "org.apache.hadoop..";

  private static void forbidDependency(String source, String... targets) {
    noClasses()
        .that()
        .resideInAPackage(source)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(targets)
        .check(CLASSES);
  }

  /// Asserts that no class outside `users` and `testdata` depends on the package `library`.
  private static void restrictLibrary(String library, String... users) {
    noClasses()
        .that()
        .resideOutsideOfPackages(users)
        .and()
        .resideOutsideOfPackage("io.stateward.testdata..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage(library)
        .check(CLASSES);
  }

  @Test
  void packagesHaveNoCycles() {
    slices().matching("io.stateward.(**)").should().beFreeOfCycles().check(CLASSES);
  }

  @Test
  void backendDependsOnlyOnClassesThatAClusterHas() {
    classes()
        .that()
        .resideInAnyPackage("io.stateward.flink", "io.stateward.flink.backend..")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            "io.stateward..",
            FLINK,
            "java..",
            "javax.annotation..",
            "org.rocksdb..",
            "org.slf4j..",
            "org.jspecify..")
        .check(CLASSES);
  }

  @Test
  void clusterLibrariesAreConfinedToTheirPackages() {
    restrictLibrary("org.apache.kafka..", "io.stateward.kafka..");
    restrictLibrary(HADOOP, "io.stateward.savepoint.hadoop..", "io.stateward.yarn..");
    restrictLibrary("org.rocksdb..", STORE, "io.stateward.flink.backend..");
    forbidDependency("io.stateward.savepoint.storage..", FLINK);
  }

  @Test
  void jobPlanningIsIndependentOfDeploymentAndSnapshots() {
    forbidDependency("io.stateward.flink.job..", "io.stateward.flink.deploy..", LIBRARY);
    forbidDependency("io.stateward.flink.probe..", "io.stateward.flink.deploy..", LIBRARY);
    forbidDependency("io.stateward.flink..", "io.stateward.yarn..");
    forbidDependency(LIBRARY, "io.stateward.yarn..", "io.stateward.kafka..");
  }

  @Test
  void outputGoesThroughTheConsole() {
    noClasses()
        .that()
        .resideInAnyPackage(STORE, LIBRARY, COMMAND)
        .and()
        .doNotHaveSimpleName("ProgramOutput")
        .should()
        .accessField(System.class, "out")
        .orShould()
        .accessField(System.class, "err")
        .check(CLASSES);
  }
}
