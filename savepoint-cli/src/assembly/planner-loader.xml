<?xml version="1.0" encoding="UTF-8"?>
<!-- Flink's planner loader, with its nested 46 MB planner jar stored instead of deflated. Each process
     that plans SQL copies that jar to a file, and inflating it would take 0.2 s. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>planner-loader</id>
  <formats>
    <format>jar</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <dependencySets>
    <dependencySet>
      <useProjectArtifact>false</useProjectArtifact>
      <includes>
        <include>org.apache.flink:flink-table-planner-loader</include>
      </includes>
      <unpack>true</unpack>
    </dependencySet>
  </dependencySets>
</assembly>
