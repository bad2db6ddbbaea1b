package io.stateward.cli;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.GenericInMemoryCatalog;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.factories.CatalogFactory;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;

/// Creates catalogs that outlive a session: those with the same `id` option are one instance.
public final class PersistentCatalogFactory implements CatalogFactory {
  /// The argument of each call to [RecordingProcedure], which every catalog returns for any
  /// procedure name.
  static final List<String> PROCEDURE_CALLS = new CopyOnWriteArrayList<>();

  private static final Map<String, Catalog> CATALOGS = new ConcurrentHashMap<>();

  /// Records its argument.
  public static final class RecordingProcedure implements Procedure {
    public String[] call(ProcedureContext context, String argument) {
      PROCEDURE_CALLS.add(argument);
      return new String[] {"called"};
    }
  }

  static Catalog getCatalog(String id) {
    return CATALOGS.computeIfAbsent(
        id,
        _ ->
            new GenericInMemoryCatalog("persistent", "main") {
              @Override
              public Procedure getProcedure(ObjectPath path) {
                return new RecordingProcedure();
              }
            });
  }

  @Override
  public Catalog createCatalog(Context context) {
    return getCatalog(context.getOptions().getOrDefault("id", ""));
  }

  @Override
  public String factoryIdentifier() {
    return "persistent";
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of();
  }
}
