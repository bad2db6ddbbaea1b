package io.stateward.flink.job;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.api.internal.TableResultImpl;
import org.apache.flink.table.api.internal.TableResultInternal;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogDescriptor;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.CommonCatalogOptions;
import org.apache.flink.table.catalog.GenericInMemoryCatalogFactoryOptions;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.operations.CallProcedureOperation;
import org.apache.flink.table.operations.CompileAndExecutePlanOperation;
import org.apache.flink.table.operations.DeleteFromFilterOperation;
import org.apache.flink.table.operations.ExecutableOperation;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.TruncateTableOperation;
import org.apache.flink.table.operations.command.ExecutePlanOperation;
import org.apache.flink.table.operations.ddl.CompilePlanOperation;

/// Executes SQL operations so that they change only the session. What they would change outside it
/// goes to [DeferredChanges]. The session must have a [DeferredCatalogStore].
final class DeferringExecutor {
  private final TableEnvironmentInternal tables;
  private final DeferredChanges changes;
  private final Consumer<TableResultInternal> results;
  private final DeferredPlanFiles planFiles;
  private final DeferredCatalogStore store;
  private final Map<String, DeferredCatalog> catalogs = new HashMap<>();

  /// @param results receives the result of a deferred operation once it has been executed
  DeferringExecutor(
      TableEnvironmentInternal tables,
      DeferredCatalogStore store,
      DeferredChanges changes,
      Consumer<TableResultInternal> results) {
    this.tables = tables;
    this.store = store;
    this.changes = changes;
    this.results = results;
    planFiles = new DeferredPlanFiles(tables, changes);
    tables
        .getCatalogManager()
        .getCatalogModificationListeners()
        .replaceAll(listener -> event -> changes.add(() -> listener.onEvent(event)));
    store.listCatalogs().forEach(this::wrapCatalog);
  }

  TableResultInternal execute(Operation operation) throws IOException {
    return switch (operation) {
      case CompilePlanOperation compile -> planFiles.compilePlan(compile);
      case CompileAndExecutePlanOperation compile -> planFiles.compileAndExecute(compile);
      case ExecutePlanOperation plan -> planFiles.executePlan(plan);
      case CallProcedureOperation _, TruncateTableOperation _, DeleteFromFilterOperation _ -> {
        changes.add(() -> results.accept(tables.executeInternal(operation)));
        yield TableResultImpl.TABLE_RESULT_OK;
      }
      default -> {
        TableResultInternal result = tables.executeInternal(operation);
        store.drainStoredNames().forEach(this::wrapCatalog);
        catalogs.keySet().removeIf(name -> !store.contains(name));
        yield result;
      }
    };
  }

  /// Registers a [DeferredCatalog] in place of the catalog that the store describes as `name`.
  @SuppressWarnings("deprecation") // No other method registers a catalog instance.
  private void wrapCatalog(String name) {
    CatalogManager manager = tables.getCatalogManager();
    CatalogDescriptor descriptor = store.getCatalog(name).orElseThrow();
    Map<String, String> options = descriptor.getConfiguration().toMap();
    if (GenericInMemoryCatalogFactoryOptions.IDENTIFIER.equals(
        options.get(CommonCatalogOptions.CATALOG_TYPE.key()))) {
      return;
    }
    Supplier<Catalog> factory =
        () -> FactoryUtil.createCatalog(name, options, tables.getConfig(), getClassLoader());
    DeferredCatalog catalog =
        catalogs.computeIfAbsent(name, _ -> new DeferredCatalog(factory, changes));
    catalog.setFactory(factory);
    String currentCatalog = manager.getCurrentCatalog();
    String currentDatabase = manager.getCurrentDatabase();
    // Flink cannot unregister the current catalog, and would also remove its descriptor.
    manager.setCurrentCatalog(null);
    store.runWithHiddenCatalogs(() -> manager.unregisterCatalog(name, true));
    manager.registerCatalog(name, catalog.createProxy());
    manager.setCurrentCatalog(currentCatalog);
    manager.setCurrentDatabase(currentDatabase);
  }

  /// The loader that includes the jars of `ADD JAR`. Flink exposes it only to an operation.
  private ClassLoader getClassLoader() {
    var classLoader = new CompletableFuture<ClassLoader>();
    tables.executeInternal(
        new ExecutableOperation() {
          @Override
          public TableResultInternal execute(Context context) {
            classLoader.complete(context.getResourceManager().getUserClassLoader());
            return TableResultImpl.TABLE_RESULT_OK;
          }

          @Override
          public String asSummaryString() {
            return "get the class loader";
          }
        });
    return classLoader.join();
  }
}
