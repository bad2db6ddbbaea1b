package io.stateward.flink.probe;

import io.stateward.flink.job.ChildJvmTask;
import io.stateward.flink.job.RootCauseFormatter;
import io.stateward.flink.probe.ProbeResult.Comparison;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.flink.client.ClientUtils;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.JobVertex;
import org.apache.flink.streaming.api.graph.StreamConfig;
import org.apache.flink.util.InstantiationUtil;

/// Handles one request in the child JVM. It writes each result to a file of its own, so completed
/// results survive if another operator crashes the process.
///
/// All operators are opened before the first trial restore starts, so a crash in an operator's
/// `open` is never attributed to stored rows.
final class ProbeExecution {
  private final OperatorProber.Request request;
  private final Function<String, Path> resultFiles;
  private final JobGraph job;
  private final ClassLoader classLoader;

  /// By operator id.
  private final Map<String, TrialRestore> trials = new ConcurrentHashMap<>();

  /// @param resultFiles returns the path of the result with a given name
  ProbeExecution(OperatorProber.Request request, Function<String, Path> resultFiles)
      throws Exception {
    this.request = request;
    this.resultFiles = resultFiles;
    ClassLoader systemLoader = ProbeExecution.class.getClassLoader();
    job = InstantiationUtil.deserializeObject(request.job().graph(), systemLoader);
    classLoader =
        ClientUtils.buildUserCodeClassLoader(
            request.job().classPath(), List.of(), systemLoader, job.getJobConfiguration());
  }

  void execute() {
    if (!request.trial().bypassesRocksDb()) {
      var _ = TrialBackendLoader.startLoading(request.trial());
    }
    CompletableFuture<?> validation =
        ValidationSteps.start(
            request.validation(), request.job(), job, classLoader, request.timeout(), resultFiles);
    openOperators();
    validation.join();
    restoreSamples();
    writeResult(ProbeProcess.DONE_FILE_NAME, true);
  }

  private void openOperators() {
    try (var executor = Executors.newFixedThreadPool(OperatorProber.MAX_CONCURRENT_OPERATORS)) {
      for (JobVertex vertex : job.getVertices()) {
        var chain = new StreamConfig(vertex.getConfiguration());
        for (StreamConfig operator :
            chain.getTransitiveChainedTaskConfigsWithSelf(classLoader).values()) {
          String id = operator.getOperatorID().toHexString();
          List<StateSchema> storedStates = request.storedStates().get(id);
          if (storedStates != null) {
            Supplier<ProbeResult> opener = () -> openOperator(vertex, operator, storedStates);
            executor.execute(() -> writeResult(id, openWithTimeout(opener)));
          }
        }
      }
    }
  }

  /// Opens one operator in a thread of its own. After the timeout that thread is abandoned, so a
  /// blocked operator does not consume the timeouts of queued operators.
  private ProbeResult openWithTimeout(Supplier<ProbeResult> opener) {
    return CompletableFuture.supplyAsync(opener, task -> Thread.ofPlatform().daemon().start(task))
        .completeOnTimeout(
            new ProbeResult.Failed(
                "it took more than " + request.timeout().toSeconds() + " s to open"),
            request.timeout().toMillis(),
            TimeUnit.MILLISECONDS)
        .join();
  }

  private ProbeResult openOperator(
      JobVertex vertex, StreamConfig operator, List<StateSchema> storedStates) {
    Thread.currentThread().setContextClassLoader(classLoader);
    try {
      RegisteredStates registered =
          new ProbeTask<>(ProbeEnvironment.create(job, vertex, classLoader)).openOperator(operator);
      List<StateSchema> schemas = registered.listSchemas();
      List<Comparison> comparisons =
          SerializerCompatibilityChecker.compareSerializers(
              storedStates, schemas, request.trial().backend(), classLoader);
      String id = operator.getOperatorID().toHexString();
      OperatorSample sample = request.trial().samples().get(id);
      if (sample != null) {
        // The opened operator still holds managed memory of its own environment, as a window buffer
        // does.
        Environment environment = ProbeEnvironment.create(job, vertex, classLoader);
        trials.put(
            id, new TrialRestore(sample, registered, comparisons, environment, request.timeout()));
      }
      return new ProbeResult.Opened(schemas, comparisons, List.of());
    } catch (Throwable failure) {
      return new ProbeResult.Failed(RootCauseFormatter.formatRootCause(failure));
    }
  }

  private void restoreSamples() {
    writeResult(OperatorProber.TRIALS_STARTED_FILE_NAME, true);
    try (var executor = Executors.newFixedThreadPool(OperatorProber.MAX_CONCURRENT_TRIALS)) {
      trials.forEach((id, trial) -> {
        var _ =
            executor.submit(() -> {
              TrialFailure[] failures =
                  trial.restoreSample(request.trial()).toArray(TrialFailure[]::new);
              writeResult(id + OperatorProber.TRIAL_FILE_SUFFIX, failures);
              return true;
            });
      });
    }
  }

  private void writeResult(String name, Serializable result) {
    try {
      ChildJvmTask.writeObjectFile(resultFiles.apply(name), result);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
