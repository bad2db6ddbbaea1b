package io.stateward.savepoint.rewrite;

import io.stateward.savepoint.Operator;
import io.stateward.savepoint.io.SelectionException;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/// Assigns each Kafka edit to the source that reads its topic.
final class KafkaEdits {
  private static final Pattern SELECTOR =
      Pattern.compile("(?:(.+)/)?([A-Za-z0-9._-]+)(?::(\\d{1,9}))?", Pattern.DOTALL);

  private final ResolvedEdits resolvedEdits;
  private final Map<Operator, Optional<SourceState>> sources = new LinkedHashMap<>();
  private final Map<Operator, KafkaSourceEditor> editors = new LinkedHashMap<>();

  private KafkaEdits(ResolvedEdits resolvedEdits) {
    this.resolvedEdits = resolvedEdits;
  }

  static void resolveEdits(Edits edits, ResolvedEdits resolvedEdits) {
    var kafkaEdits = new KafkaEdits(resolvedEdits);
    edits.kafkaOffsets.forEach(
        selected -> kafkaEdits.addRule(selected.selector(), selected.edit()));
    edits.droppedTopics.forEach(topic -> kafkaEdits.addRule(topic, null));
    kafkaEdits.editors.values().forEach(KafkaSourceEditor::resolveRules);
  }

  /// @param position null to drop the topic
  private void addRule(String selector, @Nullable KafkaPosition position) {
    Matcher matcher = SELECTOR.matcher(selector);
    if (position == null) {
      if (!matcher.matches() || matcher.group(3) != null) {
        throw new SelectionException("'" + selector + "' is not [OPERATOR/]TOPIC.");
      }
    } else if (!matcher.matches()
        || (position instanceof KafkaPosition.Offset(long offset) && offset < 0)) {
      throw new SelectionException(
          "'%s=%s' is not [OPERATOR/]TOPIC[:PARTITION]=OFFSET."
              .formatted(selector, position.toText()));
    } else if (position instanceof KafkaPosition.Timestamp(Instant time)
        && time.isBefore(Instant.EPOCH)) {
      // Kafka's protocol uses negative timestamps as markers.
      throw new SelectionException(
          "The timestamp %s of %s is before %s.".formatted(time, selector, Instant.EPOCH));
    }
    String topic = matcher.group(2);
    SourceState source = findSource(matcher.group(1), topic);
    Integer partition = matcher.group(3) == null ? null : Integer.valueOf(matcher.group(3));
    editors
        .computeIfAbsent(source.operator, _ -> new KafkaSourceEditor(resolvedEdits, source))
        .addRule(selector, topic, partition, position);
  }

  private SourceState findSource(@Nullable String operatorSelector, String topic) {
    List<Operator> operators =
        operatorSelector == null
            ? List.copyOf(resolvedEdits.plansByOperator.keySet())
            : List.of(resolvedEdits.snapshot.operator(operatorSelector));
    List<SourceState> candidates =
        operators.stream()
            .flatMap(
                operator -> sources.computeIfAbsent(operator, SourceState::readSource).stream())
            .toList();
    List<SourceState> matches =
        candidates.stream()
            .filter(source ->
                source.containsTopic(topic) || (operatorSelector != null && !source.isSupported()))
            .toList();
    if (matches.size() > 1) {
      throw new SelectionException(
          "Several sources read the topic %s; specify OPERATOR/TOPIC.\nCandidates: %s"
              .formatted(topic, matches.stream().map(source -> source.operator).toList()));
    }
    if (matches.isEmpty()) {
      List<String> topics =
          candidates.stream().flatMap(source -> source.getTopics().stream()).toList();
      List<String> unsupported =
          candidates.stream()
              .filter(source -> source.hasReaders() && !source.isSupported())
              .map(source -> source.operator.label() + " with " + source.describeVersions())
              .toList();
      throw new SelectionException(
          "No Kafka source in the snapshot reads the topic %s.\nTopics: %s".formatted(topic, topics)
              + (unsupported.isEmpty()
                  ? ""
                  : ". Sources of another connector or an unsupported version: "
                      + String.join("; ", unsupported)));
    }
    return matches.getFirst();
  }
}
