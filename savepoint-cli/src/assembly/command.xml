<?xml version="1.0" encoding="UTF-8"?>
<!-- What the command needs to run: lib/ is its class path, examples/ the example jobs,
     bundled-plugins/ the S3 plugin, flink1-kryo/ the Kryo of Flink 1.x, and backend/ the jars
     for a cluster's lib/, which the check also loads on another Flink release. -->
<component xmlns="http://maven.apache.org/ASSEMBLY-COMPONENT/2.2.0">
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <scope>runtime</scope>
      <excludes>
        <exclude>org.apache.kafka:kafka-clients</exclude>
        <exclude>org.apache.flink:flink-table-planner-loader</exclude>
      </excludes>
    </dependencySet>
    <!-- Only rewrite has it on its class path, so that it cannot shadow a job's Kafka client. -->
    <dependencySet>
      <outputDirectory>lib/kafka</outputDirectory>
      <scope>runtime</scope>
      <useProjectArtifact>false</useProjectArtifact>
      <includes>
        <include>org.apache.kafka:kafka-clients</include>
      </includes>
    </dependencySet>
  </dependencySets>
  <files>
    <file>
      <source>${project.build.directory}/planner-loader.jar</source>
      <outputDirectory>lib</outputDirectory>
      <destName>flink-table-planner-loader-${flink.version}.jar</destName>
    </file>
    <file>
      <source>../common/src/main/resources/io/stateward/common/module-access.args</source>
      <outputDirectory>.</outputDirectory>
    </file>
    <file>
      <source>../runtime/target/stateward-backend.jar</source>
      <outputDirectory>backend</outputDirectory>
    </file>
    <file>
      <source>../runtime/target/stateward-backend-flink-1.20.jar</source>
      <outputDirectory>backend</outputDirectory>
    </file>
  </files>
  <fileSets>
    <fileSet>
      <directory>../testdata/target/examples</directory>
      <outputDirectory>examples</outputDirectory>
    </fileSet>
    <fileSet>
      <directory>../testdata/target/bundled-plugins</directory>
      <outputDirectory>bundled-plugins</outputDirectory>
    </fileSet>
    <fileSet>
      <directory>../testdata/target/flink1-kryo</directory>
      <outputDirectory>flink1-kryo</outputDirectory>
    </fileSet>
    <fileSet>
      <directory>src/main/training</directory>
      <outputDirectory>training</outputDirectory>
    </fileSet>
  </fileSets>
</component>
