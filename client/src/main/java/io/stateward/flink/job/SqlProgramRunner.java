package io.stateward.flink.job;

import io.stateward.flink.config.TextFiles;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.flink.client.ClientUtils;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.SqlParserException;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.TemporaryClassLoaderContext;

/// Runs the statements of a SQL script sequentially in a [SqlSession].
final class SqlProgramRunner implements ProgramRunner {
  private static final Pattern POSITION = Pattern.compile("line (\\d+), column \\d+");
  private static final String DEFERRED_HINT =
      "\nThe script's catalog changes and CALLs are deferred until its job is submitted. If this"
          + " statement needs their effects, run them first in a separate script.";

  private final String name;
  private final List<SqlStatement> statements;
  private final Configuration configuration;
  private final URLClassLoader classLoader;

  private SqlProgramRunner(
      String name,
      List<SqlStatement> statements,
      Configuration configuration,
      URLClassLoader classLoader) {
    this.name = name;
    this.statements = statements;
    this.configuration = configuration;
    this.classLoader = classLoader;
  }

  static SqlProgramRunner open(
      Path file, String name, List<URL> classPath, Configuration configuration) throws IOException {
    List<SqlStatement> statements = SqlScriptSplitter.split(TextFiles.readText(file, name), name);
    if (statements.isEmpty()) {
      throw new JobException(name + " has no statements");
    }
    var classLoader =
        ClientUtils.buildUserCodeClassLoader(
            classPath, List.of(), SqlProgramRunner.class.getClassLoader(), configuration);
    return new SqlProgramRunner(name, statements, configuration, classLoader);
  }

  @Override
  public void run(InterceptingExecutor interceptor, Consumer<String> results)
      throws JobException, InterruptedException {
    SqlStatement current = statements.getFirst();
    DeferredChanges changes = interceptor.getDeferredChanges();
    changes.setPosition(name);
    try (var _ = TemporaryClassLoaderContext.of(classLoader)) {
      List<SqlStatement> preamble =
          statements.stream().takeWhile(statement -> !statement.isJobStatement()).toList();
      var session = new SqlSession(interceptor, configuration, classLoader, preamble, results);
      // Parse the remaining statements first, so that a syntax error is reported before any job is
      // submitted.
      for (int index = preamble.size() + 1; index < statements.size(); index++) {
        current = statements.get(index);
        session.checkSyntax(current);
      }
      for (SqlStatement statement : statements) {
        current = statement;
        changes.setPosition(name + ", line " + statement.line());
        if (!session.execute(statement)) {
          return;
        }
      }
    } catch (InterruptedException e) {
      throw e;
    } catch (Exception | AssertionError | StackOverflowError e) {
      throw toJobException(current, e, !changes.isEmpty());
    }
  }

  @Override
  public boolean hasMultipleJobs() {
    return statements.stream()
            .filter(it -> it.isJobStatement() && !it.text().matches("(?is)COMPILE\\s+PLAN\\b.*"))
            .count()
        > 1;
  }

  /// Wraps `failure` with its line number, converted from statement-relative to script-relative.
  private JobException toJobException(
      SqlStatement statement, Throwable failure, boolean hasDeferredChanges) {
    String reason =
        ExceptionUtils.findThrowable(failure, StackOverflowError.class).isPresent()
            ? "the statement is nested too deeply"
            : ExceptionUtils.findThrowable(failure, SqlParserException.class)
                .map(syntax ->
                    RootCauseFormatter.formatExceptionLine(
                        syntax.toString().lines().findFirst().orElseThrow()))
                .orElseGet(() -> RootCauseFormatter.formatRootCause(failure));
    boolean isSyntaxError =
        ExceptionUtils.findThrowable(failure, SqlParserException.class).isPresent();
    int line = statement.line();
    var position = POSITION.matcher(reason + "\n" + failure.getMessage());
    if (position.find()) {
      line += Integer.parseInt(position.group(1)) - 1;
    }
    String withoutPosition = reason.replaceFirst(" at " + POSITION.pattern(), "");
    String masked = statement.maskSecrets(withoutPosition);
    String message =
        name
            + ", line "
            + line
            + ": "
            + masked
            + (hasDeferredChanges && !isSyntaxError ? DEFERRED_HINT : "");
    // The cause is omitted if it quotes a credential.
    return masked.equals(withoutPosition)
        ? new JobException(message, failure)
        : new JobException(message);
  }

  @Override
  public void close() throws IOException {
    classLoader.close();
  }
}
