package io.stateward.benchmarks.backend;

import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DataStreamSinkProvider;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;

/// A SQL sink that computes a checksum of a query's final result.
///
/// It adds the hash of each inserted row and subtracts that of each retracted one, so the sum
/// depends neither on the order of rows nor on which intermediate results were emitted. It ignores
/// a column whose name starts with `unchecked_`, and counts a row `multiplicity` times if it has a
/// column of that name.
public final class ChecksumSinkFactory implements DynamicTableSinkFactory {
  static final String IDENTIFIER = "checksum";

  /// The name of the accumulator with the number of rows in the final result.
  static final String ROW_COUNT = "rows";

  @Override
  public String factoryIdentifier() {
    return IDENTIFIER;
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of();
  }

  @Override
  public DynamicTableSink createDynamicTableSink(Context context) {
    return new ChecksumSink((RowType) context.getPhysicalRowDataType().getLogicalType());
  }

  /// Returns the hash of a row whose earlier columns have `hash`, and whose next one is `value`.
  static long combineHash(long hash, Object value) {
    long product = (hash + value.hashCode()) * 0x9E37_79B9_7F4A_7C15L;
    return product ^ (product >>> 29);
  }

  private record ChecksumSink(RowType rowType) implements DynamicTableSink {
    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requestedMode) {
      return ChangelogMode.all();
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(DynamicTableSink.Context context) {
      return (DataStreamSinkProvider)
          (_, rows) -> rows.flatMap(new RowHasher(rowType)).sinkTo(new DiscardingSink<>());
    }

    @Override
    public DynamicTableSink copy() {
      return this;
    }

    @Override
    public String asSummaryString() {
      return IDENTIFIER;
    }
  }

  @SuppressWarnings("serial")
  private static final class RowHasher extends RichFlatMapFunction<RowData, Long> {
    private final LongCounter checksum = new LongCounter();
    private final LongCounter rowCount = new LongCounter();
    private final RowData.FieldGetter[] getters;
    private final int multiplicityIndex;

    RowHasher(RowType rowType) {
      List<String> names = rowType.getFieldNames();
      multiplicityIndex = names.indexOf("multiplicity");
      getters =
          IntStream.range(0, names.size())
              .filter(i -> i != multiplicityIndex && !names.get(i).startsWith("unchecked_"))
              .mapToObj(i -> RowData.createFieldGetter(rowType.getTypeAt(i), i))
              .toArray(RowData.FieldGetter[]::new);
    }

    @Override
    public void open(OpenContext context) {
      getRuntimeContext().addAccumulator(Functions.Checksum.NAME, checksum);
      getRuntimeContext().addAccumulator(ROW_COUNT, rowCount);
    }

    @Override
    public void flatMap(RowData row, Collector<Long> out) {
      long hash = 0;
      for (RowData.FieldGetter getter : getters) {
        hash = combineHash(hash, Objects.requireNonNullElse(getter.getFieldOrNull(row), -1));
      }
      long count = multiplicityIndex < 0 ? 1 : row.getLong(multiplicityIndex);
      if (row.getRowKind() == RowKind.UPDATE_BEFORE || row.getRowKind() == RowKind.DELETE) {
        count = -count;
      }
      checksum.add(count * hash);
      rowCount.add(count);
    }
  }
}
