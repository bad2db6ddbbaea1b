package io.stateward.cli.report;

import io.stateward.cli.output.ShortNames;
import io.stateward.cli.output.TextFormat;
import io.stateward.savepoint.inspect.Inspection;
import io.stateward.savepoint.inspect.InspectionWarning;
import io.stateward.savepoint.inspect.OperatorStatistics;
import io.stateward.savepoint.inspect.Skew;
import io.stateward.savepoint.read.ReadErrors;
import io.stateward.savepoint.ttl.RowCountAndSize;
import io.stateward.savepoint.ttl.StateAgeStatistics;
import io.stateward.savepoint.ttl.TtlAnalysis;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;

/// One entry of the report's findings section. The library selects the findings; this class formats
/// them.
///
/// @param error whether the finding makes the report's statistics incomplete
record ReportFinding(String label, boolean error, String text) {
  /// Returns all findings, in descending order of severity.
  static List<ReportFinding> collectFindings(Inspection inspection, TtlAnalysis ages) {
    return Stream.of(
            describeReadErrors(inspection.faults()),
            ages.states().stream().flatMap(ReportFinding::describeUnknownAges),
            ages.states().stream().flatMap(ReportFinding::describeExpiredRows),
            ages.withoutTtl().stream()
                .filter(TtlAnalysis.StateWithoutTtl::large)
                .map(ReportFinding::describeMissingTtl),
            inspection.scans().stream().flatMap(ReportFinding::findSkew),
            inspection.advice().stream().map(ReportFinding::describeWarning))
        .flatMap(Function.identity())
        .toList();
  }

  private static Stream<ReportFinding> describeReadErrors(ReadErrors readErrors) {
    Stream<String> unlistedSummary =
        readErrors.getOmittedCount() == 0
            ? Stream.empty()
            : Stream.of(TextFormat.formatCount(readErrors.getOmittedCount(), "more fault") + ".");
    return Stream.concat(
            readErrors.items().stream().map(readError -> readError.message()), unlistedSummary)
        .map(text -> new ReportFinding("Not read", true, text));
  }

  private static Stream<ReportFinding> describeUnknownAges(StateAgeStatistics state) {
    if (state.untimed().rows() == 0) {
      return Stream.empty();
    }
    String text =
        "%s has %s whose ages are unknown. Pass the job's jar with --classpath."
            .formatted(
                ShortNames.of(state.state()),
                TextFormat.formatCount(state.untimed().rows(), "list"));
    return Stream.of(new ReportFinding("Not read", true, text));
  }

  private static Stream<ReportFinding> describeExpiredRows(StateAgeStatistics state) {
    RowCountAndSize expired = state.findSignificantExpiry().orElse(null);
    Long ttl = state.ttlMillis();
    if (expired == null || ttl == null) {
      return Stream.empty();
    }
    String text =
        "%s holds %s older than %s: %s of its %s."
            .formatted(
                ShortNames.of(state.state()),
                TextFormat.formatCount(expired.rows(), "row"),
                TextFormat.formatDuration(ttl),
                TextFormat.formatBytes(expired.bytes()),
                TextFormat.formatBytes(state.total().bytes()));
    return Stream.of(
        new ReportFinding(
            "Expired",
            false,
            text + state.findStalenessWarning().map(note -> " " + note).orElse("")));
  }

  private static ReportFinding describeMissingTtl(TtlAnalysis.StateWithoutTtl state) {
    String text =
        "%s takes %s, and keeps each row until the job removes it."
            .formatted(ShortNames.of(state.state()), TextFormat.formatBytes(state.total().bytes()));
    return new ReportFinding("No TTL", false, text);
  }

  private static Stream<ReportFinding> findSkew(OperatorStatistics scan) {
    String operator = ShortNames.of(scan.operator());
    return Stream.concat(
        scan.findSubtaskSkew().map(skew -> describeSkew("Subtask", operator, skew)).stream(),
        scan.findKeyGroupSkew().map(skew -> describeSkew("Key group", operator, skew)).stream());
  }

  private static ReportFinding describeSkew(String unit, String operator, Skew skew) {
    String text =
        String.format(
            Locale.ROOT,
            "%s %d of %s holds %s, %.1f times the mean.",
            unit,
            skew.getLargestIndex(),
            operator,
            TextFormat.formatBytes(skew.bytes()[skew.getLargestIndex()]),
            skew.getMaxToMeanRatio());
    return new ReportFinding("Skew", false, text);
  }

  private static ReportFinding describeWarning(InspectionWarning advice) {
    String label =
        switch (advice.code()) {
          case "no-uid" -> "No uid";
          case "kryo" -> "Kryo";
          case "swollen-union" -> "Union state";
          default -> advice.code();
        };
    return new ReportFinding(
        label, false, ShortNames.of(advice.operator()) + " " + advice.message());
  }
}
