package io.stateward.flink.deploy;

import io.stateward.flink.job.JobDescription;
import io.stateward.flink.job.JobException;
import io.stateward.flink.job.JobPlan;
import io.stateward.flink.job.Program;
import io.stateward.flink.job.ProgramSource;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/// A job that is planned in this JVM. The plan that was checked is the one that is submitted.
final class LocallyPlannedJob implements PreparedJob {
  private final DeploymentTarget target;
  private final Program program;
  private final JobPlan plan;
  private final List<AutoCloseable> resources = new CopyOnWriteArrayList<>();
  private volatile @Nullable JobController sent;

  private LocallyPlannedJob(DeploymentTarget target, Program program, JobPlan plan) {
    this.target = target;
    this.program = program;
    this.plan = plan;
  }

  static LocallyPlannedJob open(
      DeploymentTarget target, ProgramSource source, Configuration configuration)
      throws IOException, InterruptedException {
    Program program = Program.open(source, configuration);
    try {
      if (program.hasMultipleJobs()) {
        throw new JobException(
            source.location()
                + " starts several jobs, but an upgrade requires exactly one\n"
                + "Put its INSERTs into one statement set, or each into its own script.");
      }
      JobPlan plan = program.planFirstJob();
      // With a fixed id, the cluster would report the previous job's status for this job.
      plan.streamGraph().setJobId(new JobID());
      target.adaptPlan(plan);
      return new LocallyPlannedJob(target, program, plan);
    } catch (IOException | InterruptedException | RuntimeException e) {
      IOUtils.closeQuietly(program);
      throw e;
    }
  }

  @Override
  public String jobId() {
    return plan.jobId();
  }

  @Override
  public Configuration configuration() {
    return plan.configuration();
  }

  @Override
  public Optional<String> findRestorePath() {
    return plan.findRestorePath();
  }

  @Override
  public JobDescription describeJob() throws IOException {
    return plan.describeJob();
  }

  @Override
  public void applyDeferredChanges() throws JobException, InterruptedException {
    plan.applyDeferredChanges();
  }

  @Override
  public JobController start(SavepointRestoreSettings restore)
      throws IOException, InterruptedException {
    plan.setRestoreSettings(restore);
    ClusterHandle handle = target.acquireCluster(plan, true);
    resources.add(handle);
    var submitter = new JobSubmitter(plan, handle);
    resources.add(submitter);
    var job = new JobController(handle.cluster(), jobId());
    sent = job;
    submitter.submitJob();
    return job;
  }

  @Override
  public Optional<JobController> findSubmittedJob() {
    return Optional.ofNullable(sent);
  }

  @Override
  public void close() throws IOException {
    IOUtils.closeAllQuietly(resources.reversed());
    program.close();
  }
}
