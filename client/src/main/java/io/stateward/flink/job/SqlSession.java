package io.stateward.flink.job;

import io.stateward.flink.config.LegacyOptions;
import io.stateward.remedy.Remedy;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.ResultKind;
import org.apache.flink.table.api.SqlParserException;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.api.internal.TableResultInternal;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.QueryOperation;
import org.apache.flink.table.operations.command.QuitOperation;
import org.apache.flink.table.operations.command.SetOperation;
import org.jspecify.annotations.Nullable;

/// A table environment, with the part of Flink's SQL client that scripts rely on.
final class SqlSession {
  private final Configuration base;
  private final Environment environment;
  private final TableEnvironmentInternal tables;
  private final RuntimeExecutionMode mode;
  private final Consumer<String> results;

  /// Null if statements take effect immediately.
  private final @Nullable DeferringExecutor deferringExecutor;

  /// Creates a session in the runtime mode that is set after `preamble`, because a planner cannot
  /// change its mode.
  SqlSession(
      InterceptingExecutor interceptor,
      Configuration base,
      ClassLoader classLoader,
      List<SqlStatement> preamble,
      Consumer<String> results)
      throws IOException {
    this.base = base;
    this.results = results;
    var firstJobSettings = new Configuration(base);
    preamble.forEach(
        statement -> statement.parseSetting().ifPresent(it -> applySetting(it, firstJobSettings)));
    mode = firstJobSettings.get(ExecutionOptions.RUNTIME_MODE);
    environment = new Environment(interceptor, firstJobSettings, classLoader);
    var settings =
        EnvironmentSettings.newInstance()
            .withConfiguration(firstJobSettings)
            .withClassLoader(classLoader);
    DeferredChanges changes = interceptor.getDeferredChanges();
    if (firstJobSettings.contains(StateRecoveryOptions.SAVEPOINT_PATH)) {
      // The restore is checked, and the check may reject the job.
      changes.enable();
    }
    DeferredCatalogStore store =
        changes.isEnabled()
            ? new DeferredCatalogStore(firstJobSettings, classLoader, changes)
            : null;
    if (store != null) {
      settings.withCatalogStore(store);
    }
    tables =
        (TableEnvironmentInternal) StreamTableEnvironment.create(environment, settings.build());
    deferringExecutor =
        store == null ? null : new DeferringExecutor(tables, store, changes, this::printContent);
  }

  /// Throws if `statement` has a syntax error. Its identifiers need not be resolvable yet.
  void checkSyntax(SqlStatement statement) {
    try {
      if (statement.parseSetting().isEmpty()) {
        tables.getParser().parse(statement.text());
      }
    } catch (SqlParserException e) {
      throw e;
    } catch (RuntimeException _) {
      // The statement is validated when it is executed.
    }
  }

  /// Executes `statement`, and returns false if it is a `QUIT`.
  boolean execute(SqlStatement statement)
      throws IOException, ExecutionException, InterruptedException {
    if (statement.parseSetting().isPresent()) {
      applySetting(statement.parseSetting().get(), environment.getMutableConfiguration());
      applySetting(statement.parseSetting().get(), tables.getConfig().getConfiguration());
      return true;
    }
    if (statement.isJobStatement()
        && environment.getMutableConfiguration().get(ExecutionOptions.RUNTIME_MODE) != mode) {
      throw new JobException("execution.runtime-mode cannot change after a script's first job");
    }
    if (statement.isJobStatement()) {
      OptionValidator.validate(environment.getMutableConfiguration());
    }
    Operation operation = tables.getParser().parse(statement.text()).getFirst();
    boolean attached = base.get(DeploymentOptions.ATTACHED);
    switch (operation) {
      case QuitOperation _ -> {
        return false;
      }
      case SetOperation _ -> throw new JobException("expected SET 'key' = 'value'");
      case QueryOperation _ when !attached ->
          throw new JobException(
              "a query prints its rows on the client, so it cannot run with "
                  + Remedy.Hint.DETACHED.format());
      case QueryOperation _ -> printResult(tables.executeInternal(operation));
      default -> {
        TableResultInternal result =
            deferringExecutor == null
                ? tables.executeInternal(operation)
                : deferringExecutor.execute(operation);
        if (result.getJobClient().isEmpty()) {
          printContent(result);
        } else if (attached && mode == RuntimeExecutionMode.BATCH) {
          result.await();
        }
      }
    }
    return true;
  }

  private void printContent(TableResultInternal result) {
    if (result.getResultKind() == ResultKind.SUCCESS_WITH_CONTENT) {
      printResult(result);
    }
  }

  private void printResult(TableResultInternal result) {
    boolean changelog = result.getJobClient().isPresent() && mode != RuntimeExecutionMode.BATCH;
    SqlResultPrinter.printRows(result, tables.getConfig(), changelog, results);
  }

  private void applySetting(SqlStatement.Setting setting, Configuration target) {
    String key = setting.key();
    if (key == null) {
      List.copyOf(target.keySet()).forEach(target::removeKey);
      target.addAll(base);
      return;
    }
    String value = setting.value() != null ? setting.value() : base.toMap().get(key);
    if (value == null) {
      target.removeKey(key);
    } else if (!Objects.equals(key, DeploymentOptions.TARGET.key())) {
      target.setString(key, value);
      LegacyOptions.translateValues(target);
    }
  }

  /// Flink copies a table environment's settings into this with each job, so `RESET` must also be
  /// applied here.
  private static final class Environment extends StreamExecutionEnvironment {
    Environment(
        InterceptingExecutor interceptor, Configuration configuration, ClassLoader classLoader) {
      super(interceptor, configuration, classLoader);
    }

    Configuration getMutableConfiguration() {
      return configuration;
    }
  }
}
