package io.stateward.flink.probe;

import io.stateward.flink.job.FlinkHome;
import io.stateward.flink.job.JavaCommandBuilder;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// While it is open, the probes of the current thread share one child JVM.
public final class ProbeSession implements AutoCloseable {
  private static final ThreadLocal<@Nullable ProbeSession> CURRENT = new ThreadLocal<>();

  private int openCount;
  private boolean isTraining;
  private @Nullable ProbeProcess process;

  private ProbeSession() {}

  /// Opens a session, or joins the current one. Its JVM starts with the first probe.
  public static ProbeSession open() {
    ProbeSession session = CURRENT.get();
    if (session == null) {
      session = new ProbeSession();
      CURRENT.set(session);
    }
    session.openCount++;
    return session;
  }

  /// Also starts the JVM, so that it loads Flink while the job is being planned.
  ///
  /// @param flinkHome the Flink on which the job is planned; empty for this process's
  public static ProbeSession open(Optional<FlinkHome> flinkHome) throws IOException {
    ProbeSession session = open();
    try {
      session.acquireProcess(
          flinkHome
              .map(FlinkHome::buildJavaClassPath)
              .orElseGet(JavaCommandBuilder::getCurrentClassPath));
    } catch (IOException | RuntimeException e) {
      session.close();
      throw e;
    }
    return session;
  }

  /// Opens a session that also executes each request in this JVM, so that an AOT cache that this
  /// JVM records holds the child's classes. The job's code must be trusted.
  public static ProbeSession openForTraining() {
    ProbeSession session = open();
    session.isTraining = true;
    return session;
  }

  boolean isTraining() {
    return isTraining;
  }

  ProbeProcess acquireProcess(String classPath) throws IOException {
    if (process == null || !process.isReusable(classPath)) {
      discardProcess();
      process = new ProbeProcess(classPath);
    }
    return process;
  }

  /// Kills the JVM, in which an abandoned thread may still be running.
  void discardProcess() {
    if (process != null) {
      process.close();
      process = null;
    }
  }

  @Override
  public void close() {
    if (--openCount == 0) {
      CURRENT.remove();
      discardProcess();
    }
  }
}
