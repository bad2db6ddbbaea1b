package io.stateward.savepoint.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import io.stateward.savepoint.io.GrowableByteArray;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ByteStringSorterTest {
  private record Range(int offset, int length) {}

  /// The strings are prefixes of one string of mostly zeros with a few changed bytes, so they have
  /// long common prefixes and duplicates, and some differ only in their length.
  @Test
  void sortsLikeStableComparisonSort() {
    var sorter = new ByteStringSorter();
    for (int seed = 0; seed < 300; seed++) {
      var random = new Random(seed);
      int maxLength = 1 + random.nextInt(random.nextBoolean() ? 12 : 150);
      int minLength = random.nextInt(maxLength + 1);
      int changeCount = random.nextInt(6);
      byte[] template = new byte[maxLength];
      template[random.nextInt(maxLength)] = (byte) random.nextInt();
      var content = new GrowableByteArray();
      List<Range> ranges = new ArrayList<>();
      sorter.clear();
      for (int count = random.nextInt(2000); count > 0; count--) {
        byte[] string = template.clone();
        for (int i = 0; i < changeCount; i++) {
          string[random.nextInt(maxLength)] = (byte) (85 * random.nextInt(4));
        }
        var range = new Range(content.length(), random.nextInt(minLength, maxLength + 1));
        content.add(string, 0, maxLength);
        ranges.add(range);
        sorter.addString(range.offset, range.length);
      }
      byte[] bytes = content.toByteArray();
      Comparator<Range> order =
          Comparator.comparing(
              range -> Arrays.copyOfRange(bytes, range.offset, range.offset + range.length),
              Arrays::compareUnsigned);
      ranges.sort(order);

      sorter.sortStrings(bytes);

      assertThat(IntStream.range(0, ranges.size()).map(sorter::getOffset).toArray())
          .as("seed %d", seed)
          .isEqualTo(ranges.stream().mapToInt(Range::offset).toArray());
      assertThat(
              IntStream.range(1, ranges.size())
                  .filter(rank -> order.compare(ranges.get(rank - 1), ranges.get(rank)) == 0))
          .as("seed %d", seed)
          .allMatch(rank -> sorter.mayHaveDuplicate(rank - 1) && sorter.mayHaveDuplicate(rank));
    }
  }
}
