package io.stateward.flink.batch;

import io.stateward.flink.job.FlinkHome;
import io.stateward.remedy.RemedyFormatter;
import io.stateward.savepoint.row.SqlEngine;
import java.util.List;
import java.util.stream.Stream;

/// Lists the jars that batch tasks need and the Flink distribution lacks. The cluster provides
/// Hadoop.
final class TaskLibraries {
  /// One class from each Stateward package that tasks use and that may be in a separate jar.
  private static final List<Class<?>> OWN_CLASSES =
      List.of(
          TaskExecutionFunction.class,
          io.stateward.common.OperatorSelector.class,
          io.stateward.temporary.TemporaryDirectory.class,
          io.stateward.sst.SstFileReader.class,
          io.stateward.savepoint.Snapshot.class,
          io.stateward.savepoint.hadoop.FlinkFileSystemProvider.class,
          io.stateward.flink.config.FileSystemSetup.class);

  /// A class of each third-party library.
  private static final List<Class<?>> THIRD_PARTY_CLASSES =
      List.of(
          com.dynatrace.hash4j.hashing.Hashing.class,
          de.siegmar.fastcsv.reader.CsvReader.class,
          io.airlift.compress.v3.Compressor.class,
          org.apache.avro.Schema.class,
          com.fasterxml.jackson.annotation.JsonProperty.class,
          com.fasterxml.jackson.core.JsonParser.class,
          com.fasterxml.jackson.databind.JsonNode.class,
          tools.jackson.core.JsonParser.class,
          tools.jackson.databind.JsonNode.class,
          tools.jackson.dataformat.csv.CsvSchema.class);

  private TaskLibraries() {}

  /// @param usesSql whether to add the SQL provider and DuckDB, which is larger than all the others
  ///   together
  static List<String> listPaths(boolean usesSql) {
    List<Class<?>> sql = usesSql ? SqlEngine.load().getLibraryClasses() : List.of();
    // Tasks must format the remedies in their messages as this process does.
    List<Class<?>> formatter = List.of(RemedyFormatter.getInstalled().getClass());
    return Stream.of(OWN_CLASSES, THIRD_PARTY_CLASSES, sql, formatter)
        .flatMap(List::stream)
        .map(FlinkHome::locateClass)
        .distinct()
        .toList();
  }
}
