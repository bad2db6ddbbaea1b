package io.stateward.savepoint;

import io.stateward.savepoint.row.Row;
import io.stateward.savepoint.row.Rows;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/// The flags for all `rewrite` edits that apply to a [SnapshotFormatFixture], and the rows that a
/// job is expected to restore after them.
final class AllEditsFixture {
  static final String UID = "purchases";
  static final int MAX_PARALLELISM = 300;
  static final Map<String, String> STATE_RENAMES =
      Map.of("total", "sum", "members", "crew", "items", "pages", "pages", "items");

  private AllEditsFixture() {}

  static String[] buildFlags(Path snapshot) {
    Instant firstRoundEnd =
        readWriteTimestamps(snapshot, "marks", row -> "first".equals(row.mapKey()))
            .max(Comparator.naturalOrder())
            .orElseThrow();
    Stream<String> flags =
        """
        --map orders=purchases
        --drop-state orders/tags
        --rename-state orders/total=sum
        --rename-state members=crew
        --rename-state items=pages
        --rename-state pages=items
        --delete-key user-12
        --delete-key orders="user-16"
        --delete-where total=value % 2 = 0 -- the even ones
        --delete-where orders/pages=namespace = 'cart' AND key LIKE 'user-2%'
        --delete-where items=index >= 100
        --delete-where _timer_state/event_due=value > 1500
        --delete-where offsets=value >= 5
        --delete-where rules=mapKey = 'limit'
        --ttl items=1d
        --ttl marks=24 h
        --max-parallelism 300
        """
            .lines()
            .flatMap(line -> Stream.of(line.split(" ", 2)));
    return Stream.concat(
            flags,
            Stream.of("--purge-expired", "--at", firstRoundEnd.plus(Duration.ofDays(1)).toString()))
        .toArray(String[]::new);
  }

  static Set<String> getExpectedRows() {
    Set<String> lines = new TreeSet<>();
    for (String line : SampleOperator.getExpectedEntries()) {
      String[] fields = line.split(" ", -1);
      boolean retained =
          switch (fields[0]) {
            case "tags", "rules" -> false;
            case "total" -> Long.parseLong(fields[2]) % 2 != 0;
            case "pages" -> !(fields[2].equals("cart") && fields[1].startsWith("user-2"));
            case "items" -> !fields[2].equals("0") && Integer.parseInt(fields[2]) < 100;
            case "marks" -> fields[2].startsWith("second");
            case "timer" -> Long.parseLong(fields[2]) <= 1500;
            case "offsets" -> Long.parseLong(fields[1]) < 5;
            default -> true;
          };
      if (retained && !line.contains(" user-12 ") && !line.contains(" user-16 ")) {
        if (fields[0].equals("items")) {
          fields[2] = Integer.toString(Integer.parseInt(fields[2]) - 1);
        }
        lines.add(String.join(" ", fields));
      }
    }
    return lines;
  }

  static Stream<Instant> readWriteTimestamps(Path path, String state, Predicate<Row> filter) {
    try (Snapshot snapshot = Snapshot.open(path.toString())) {
      return Rows.of(snapshot).state(state).list().stream().filter(filter).map(Row::lastWrite);
    }
  }
}
