package io.stateward.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.stateward.savepoint.rewrite.KafkaOffsetLookup;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/// Queries offsets with Kafka's admin client, which reads no records and creates no topics.
///
/// The default `isolation.level` is `read_committed`, unlike a consumer's. The latest offset is
/// then the last stable offset, so the records of a transaction that commits later are not skipped.
public final class AdminOffsetLookup implements KafkaOffsetLookup, AutoCloseable {
  /// The prefix under which Flink's SQL connector relocates Kafka's classes. A job's
  /// `sasl.jaas.config` names them with it.
  private static final String SHADED_PREFIX = "org.apache.flink.kafka.shaded.";

  private final String bootstrapServers;
  private final IsolationLevel isolationLevel;
  private final Admin admin;

  /// Creates a client for the cluster in `bootstrap.servers`, which has no default.
  ///
  /// @throws IllegalArgumentException if a property is missing or invalid
  public AdminOffsetLookup(Properties properties) {
    Map<String, Object> configuration = new HashMap<>();
    // stringPropertyNames omits non-string entries, and forEach omits the defaults.
    properties.forEach((key, value) -> configuration.put(key.toString(), value));
    for (String key : properties.stringPropertyNames()) {
      configuration.put(key, properties.getProperty(key).replace(SHADED_PREFIX, ""));
    }
    bootstrapServers =
        configuration.getOrDefault(AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG, "").toString();
    if (bootstrapServers.isBlank()) {
      throw new IllegalArgumentException("bootstrap.servers is not set, and has no default.");
    }
    isolationLevel =
        parseIsolationLevel(
            requireNonNullElse(
                    configuration.remove(ConsumerConfig.ISOLATION_LEVEL_CONFIG), "read_committed")
                .toString());
    try {
      admin = Admin.create(configuration);
    } catch (KafkaException e) {
      throw new IllegalArgumentException(describeCauses(e), e);
    }
  }

  /// Creates a client from a file of Java properties, as Kafka's own tools read it.
  public static AdminOffsetLookup open(Path propertiesFile) throws IOException {
    if (Files.isDirectory(propertiesFile)) {
      throw new IllegalArgumentException("expected a properties file, found a directory.");
    }
    var properties = new Properties();
    try (InputStream in = Files.newInputStream(propertiesFile)) {
      properties.load(in);
    }
    return new AdminOffsetLookup(properties);
  }

  @Override
  public int getPartitionCount(String topic) throws IOException {
    var descriptions = awaitResult(topic, admin.describeTopics(List.of(topic)).allTopicNames());
    return requireNonNull(descriptions.get(topic)).partitions().size();
  }

  @Override
  public Map<Integer, OffsetRange> getOffsetRanges(String topic, Set<Integer> partitions)
      throws IOException {
    Map<Integer, Long> starts =
        listOffsets(topic, partitions, OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED);
    Map<Integer, OffsetRange> ranges = new HashMap<>();
    listOffsets(topic, partitions, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED)
        .forEach((partition, end) ->
            ranges.put(partition, new OffsetRange(starts.getOrDefault(partition, 0L), end)));
    return ranges;
  }

  @Override
  public Map<Integer, Long> getLatestOffsets(String topic, Set<Integer> partitions)
      throws IOException {
    return listOffsets(topic, partitions, OffsetSpec.latest(), isolationLevel);
  }

  @Override
  public Map<Integer, Long> findOffsets(String topic, Set<Integer> partitions, Instant time)
      throws IOException {
    return listOffsets(
        topic, partitions, OffsetSpec.forTimestamp(time.toEpochMilli()), isolationLevel);
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }

  private Map<Integer, Long> listOffsets(
      String topic, Set<Integer> partitions, OffsetSpec spec, IsolationLevel level)
      throws IOException {
    Map<TopicPartition, OffsetSpec> request = new HashMap<>();
    partitions.forEach(partition -> request.put(new TopicPartition(topic, partition), spec));
    Map<Integer, Long> offsets = new HashMap<>();
    awaitResult(topic, admin.listOffsets(request, new ListOffsetsOptions(level)).all())
        .forEach((partition, result) -> {
          if (result.offset() >= 0) {
            offsets.put(partition.partition(), result.offset());
          }
        });
    return offsets;
  }

  /// The client fails each request after `default.api.timeout.ms`.
  private <T> T awaitResult(String topic, Future<T> result) throws IOException {
    try {
      return result.get();
    } catch (ExecutionException e) {
      Throwable cause = requireNonNullElse(e.getCause(), e);
      throw new IOException(
          cause instanceof UnknownTopicOrPartitionException
              ? "The Kafka cluster at %s has no topic %s.".formatted(bootstrapServers, topic)
              : "Cannot query the topic %s of the Kafka cluster at %s: %s"
                  .formatted(topic, bootstrapServers, describeCauses(cause)),
          cause);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while querying Kafka at " + bootstrapServers);
    }
  }

  private static IsolationLevel parseIsolationLevel(String text) {
    return switch (text.strip().toLowerCase(Locale.ROOT)) {
      case "read_committed" -> IsolationLevel.READ_COMMITTED;
      case "read_uncommitted" -> IsolationLevel.READ_UNCOMMITTED;
      default ->
          throw new IllegalArgumentException(
              "isolation.level must be read_committed or read_uncommitted, not '" + text + "'.");
    };
  }

  private static String describeCauses(Throwable failure) {
    String message = requireNonNullElse(failure.getMessage(), failure.getClass().getSimpleName());
    Throwable cause = failure.getCause();
    return cause == null ? message : message + ": " + describeCauses(cause);
  }
}
