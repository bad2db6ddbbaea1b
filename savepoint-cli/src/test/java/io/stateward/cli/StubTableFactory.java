package io.stateward.cli;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.TableDistribution;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.connector.sink.abilities.SupportsBucketing;
import org.apache.flink.table.connector.sink.abilities.SupportsOverwrite;
import org.apache.flink.table.connector.sink.abilities.SupportsPartitioning;
import org.apache.flink.table.connector.sink.abilities.SupportsWritingMetadata;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsLimitPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsPartitionPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsProjectionPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsReadingMetadata;
import org.apache.flink.table.connector.source.abilities.SupportsWatermarkPushDown;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.functions.LookupFunction;
import org.apache.flink.table.types.DataType;

/// A connector for plans that are checked but never executed. It accepts every pushdown.
public final class StubTableFactory implements DynamicTableSourceFactory, DynamicTableSinkFactory {
  static final String IDENTIFIER = "stub";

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
  public DynamicTableSource createDynamicTableSource(DynamicTableFactory.Context context) {
    return new StubSource();
  }

  @Override
  public DynamicTableSink createDynamicTableSink(DynamicTableFactory.Context context) {
    return new StubSink();
  }

  private static final class StubSource
      implements ScanTableSource,
          SupportsProjectionPushDown,
          SupportsFilterPushDown,
          SupportsReadingMetadata,
          SupportsLimitPushDown,
          SupportsPartitionPushDown,
          SupportsWatermarkPushDown,
          LookupTableSource {
    @Override
    public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) {
      return LookupFunctionProvider.of(new EmptyLookupFunction());
    }

    @Override
    public void applyLimit(long limit) {}

    @Override
    public Optional<List<Map<String, String>>> listPartitions() {
      return Optional.empty();
    }

    @Override
    public void applyPartitions(List<Map<String, String>> partitions) {}

    @Override
    public void applyWatermark(WatermarkStrategy<RowData> strategy) {}

    @Override
    public ChangelogMode getChangelogMode() {
      return ChangelogMode.insertOnly();
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
      return SourceProvider.of(
          new DataGeneratorSource<RowData>(
              _ -> new GenericRowData(0), 1, Types.GENERIC(RowData.class)));
    }

    @Override
    public boolean supportsNestedProjection() {
      return true;
    }

    @Override
    public void applyProjection(int[][] fields, DataType type) {}

    @Override
    public Result applyFilters(List<ResolvedExpression> filters) {
      return Result.of(filters, List.of());
    }

    @Override
    public Map<String, DataType> listReadableMetadata() {
      return Map.of();
    }

    @Override
    public void applyReadableMetadata(List<String> keys, DataType type) {}

    @Override
    public DynamicTableSource copy() {
      return this;
    }

    @Override
    public String asSummaryString() {
      return IDENTIFIER;
    }
  }

  /// A lookup function that returns no rows.
  public static final class EmptyLookupFunction extends LookupFunction {
    private static final long serialVersionUID = 1L;

    @Override
    public Collection<RowData> lookup(RowData key) {
      return List.of();
    }
  }

  private static final class StubSink
      implements DynamicTableSink,
          SupportsBucketing,
          SupportsOverwrite,
          SupportsPartitioning,
          SupportsWritingMetadata {
    @Override
    public Set<TableDistribution.Kind> listAlgorithms() {
      return Set.of(TableDistribution.Kind.values());
    }

    @Override
    public boolean requiresBucketCount() {
      return false;
    }

    @Override
    public void applyOverwrite(boolean overwrite) {}

    @Override
    public void applyStaticPartition(Map<String, String> partition) {}

    @Override
    public Map<String, DataType> listWritableMetadata() {
      return Map.of("c", DataTypes.STRING());
    }

    @Override
    public void applyWritableMetadata(List<String> keys, DataType type) {}

    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
      return requested;
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(DynamicTableSink.Context context) {
      return SinkV2Provider.of(new DiscardingSink<>());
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
}
