package io.stateward.flink.job;

import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.net.URL;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.JobID;
import org.apache.flink.client.program.PackagedProgram;
import org.apache.flink.client.program.PackagedProgramUtils;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.StateBackendOptions;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.jspecify.annotations.Nullable;

/// The child process of a [CrossVersionJar]. It uses only APIs that exist in Flink 1.20 and later.
final class JobDescriptionMain {
  static final String RESULT_FILE_NAME = "description";

  record Request(
      String jar,
      @Nullable String mainClass,
      List<String> arguments,
      List<URL> classPath,
      Map<String, String> settings)
      implements Serializable {}

  private JobDescriptionMain() {}

  static void main(String[] args) throws IOException {
    ChildJvmTask.handleRequest(
        args,
        Request.class,
        (request, directory) -> {
          ChildJvmTask.writeObjectFile(directory.resolve(RESULT_FILE_NAME), describeJob(request));
          return 0;
        });
  }

  private static JobDescription describeJob(Request request) throws Exception {
    Configuration settings = Configuration.fromMap(request.settings());
    var jar = new File(request.jar());
    PackagedProgram program =
        PackagedProgram.newBuilder()
            .setJarFile(jar)
            .setEntryPointClassName(request.mainClass())
            .setUserClassPaths(request.classPath())
            .setConfiguration(settings)
            .setArguments(request.arguments().toArray(String[]::new))
            .build();
    var graph =
        (StreamGraph)
            PackagedProgramUtils.getPipelineFromProgram(
                program, settings, settings.get(CoreOptions.DEFAULT_PARALLELISM), false);
    settings.addAll(graph.getJobConfiguration());
    // Flink 1.x lets a program choose its backend in code.
    if (graph.getStateBackend() != null) {
      settings.set(StateBackendOptions.STATE_BACKEND, graph.getStateBackend().getClass().getName());
    }
    var classPath = new ArrayList<>(program.getJobJarAndDependencies());
    classPath.addAll(request.classPath());
    Thread.currentThread().setContextClassLoader(program.getUserCodeClassLoader());
    JobGraph jobGraph = graph.getJobGraph(program.getUserCodeClassLoader(), new JobID());
    return JobDescription.of(graph, jobGraph, settings, classPath);
  }
}
