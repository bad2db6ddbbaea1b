<?xml version="1.0" encoding="UTF-8"?>
<!-- An example job's jar: the examples package, without the fixtures. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>example</id>
  <formats>
    <format>jar</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <fileSets>
    <fileSet>
      <directory>${project.build.outputDirectory}</directory>
      <outputDirectory>.</outputDirectory>
      <includes>
        <include>io/stateward/testdata/examples/**</include>
      </includes>
    </fileSet>
  </fileSets>
</assembly>
