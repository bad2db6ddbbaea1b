package io.stateward.flink.probe;

import io.stateward.flink.job.JobDescription;
import io.stateward.flink.job.JobOperator;
import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Opens a job's operators, and restores samples of their state, in a child process.
public final class OperatorProber {
  static final int MAX_CONCURRENT_OPERATORS = 32;
  static final int MAX_CONCURRENT_TRIALS = 8;
  static final String TRIALS_STARTED_FILE_NAME = "trials-started";
  static final String TRIAL_FILE_SUFFIX = ".trial";

  /// Time for the JVM to start and load the job, added to the operators' timeouts.
  private static final Duration STARTUP_TIMEOUT = Duration.ofSeconds(30);

  /// The request to the child JVM.
  ///
  /// @param storedStates the stored states that each operator would restore, by operator id
  record Request(
      JobDescription job,
      Map<String, List<StateSchema>> storedStates,
      @Nullable ValidationRequest validation,
      TrialRequest trial,
      Duration timeout)
      implements Serializable {}

  /// What the child JVM found.
  ///
  /// @param operators the result for each operator that was to be opened, by id
  public record Results(Map<String, ProbeResult> operators, ValidationResult validation) {}

  private OperatorProber() {}

  /// Whether `operator` can be opened safely: it is keyed or a plain function, and is not a source
  /// or a sink.
  public static boolean canOpen(JobOperator operator) {
    return operator.role() == JobOperator.Role.FUNCTION
        || (operator.role() == JobOperator.Role.OTHER && operator.isKeyed());
  }

  /// Opens operators concurrently, and restores no rows.
  ///
  /// @param storedStates the stored states that each operator would restore, by operator id
  /// @param validation null to only open operators
  /// @param timeout the timeout of each operator, counted from when it starts to open
  public static Results probeOperators(
      JobDescription job,
      Map<String, List<StateSchema>> storedStates,
      @Nullable ValidationRequest validation,
      Duration timeout)
      throws IOException, InterruptedException {
    return probeOperators(job, storedStates, validation, TrialRequest.NONE, timeout);
  }

  /// Opens operators, and then restores the samples of `trial`. Uses the JVM of the current
  /// [ProbeSession], if there is one.
  public static Results probeOperators(
      JobDescription job,
      Map<String, List<StateSchema>> storedStates,
      @Nullable ValidationRequest validation,
      TrialRequest trial,
      Duration timeout)
      throws IOException, InterruptedException {
    if (storedStates.isEmpty() && validation == null) {
      return new Results(Map.of(), ValidationResult.NONE);
    }
    var request = new Request(job, Map.copyOf(storedStates), validation, trial, timeout);
    try (ProbeSession session = ProbeSession.open()) {
      if (session.isTraining()) {
        ProbeMain.runTraining(request);
      }
      ProbeProcess process = session.acquireProcess(job.javaClassPath());
      Optional<String> processFailure = process.executeRequest(request, computeTimeout(request));
      String reason = processFailure.orElse("it took more than " + timeout.toSeconds() + " s");
      var results = new HashMap<String, ProbeResult>();
      for (String id : storedStates.keySet()) {
        ProbeResult result =
            process.readResult(id, ProbeResult.class).orElse(new ProbeResult.Failed(reason));
        results.put(
            id,
            result instanceof ProbeResult.Opened opened && trial.samples().containsKey(id)
                ? opened.withTrialFailures(readTrialFailures(process, id, reason))
                : result);
      }
      ValidationResult validationResult = ValidationSteps.readResult(process, validation, reason);
      if (processFailure.isPresent()
          || results.values().stream().anyMatch(OperatorProber::mayHaveAbandonedThread)) {
        session.discardProcess();
      }
      return new Results(results, validationResult);
    }
  }

  /// The child applies a timeout to each step. This one ends a child that no longer responds.
  private static Duration computeTimeout(Request request) {
    int openBatchCount =
        Math.max(1, Math.ceilDiv(request.storedStates().size(), MAX_CONCURRENT_OPERATORS));
    int trialBatchCount = Math.ceilDiv(request.trial().samples().size(), MAX_CONCURRENT_TRIALS);
    return STARTUP_TIMEOUT
        .plus(request.timeout().multipliedBy(openBatchCount))
        .plus(request.timeout().plus(TrialWatchdog.BACKEND_TIMEOUT).multipliedBy(trialBatchCount));
  }

  /// @param reason why a result may be missing
  private static List<TrialFailure> readTrialFailures(
      ProbeProcess process, String id, String reason) throws IOException {
    Optional<TrialFailure[]> failures =
        process.readResult(id + TRIAL_FILE_SUFFIX, TrialFailure[].class);
    if (failures.isPresent()) {
      return List.of(failures.get());
    }
    boolean started = process.readResult(TRIALS_STARTED_FILE_NAME, Boolean.class).isPresent();
    return List.of(
        new TrialFailure(
            TrialFailure.ALL_STATES,
            started ? TrialFailure.Type.UNREADABLE : TrialFailure.Type.NOT_TRIED,
            reason));
  }

  private static boolean mayHaveAbandonedThread(ProbeResult result) {
    return !(result instanceof ProbeResult.Opened opened)
        || opened.trialFailures().stream().anyMatch(TrialWatchdog::isTimeout);
  }
}
