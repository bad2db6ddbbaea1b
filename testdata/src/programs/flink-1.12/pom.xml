<?xml version="1.0" encoding="UTF-8"?>
<!-- The class path of Flink 1.12, the last release without canonical savepoints. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.stateward</groupId>
  <artifactId>stateward-test-flink-1.12</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-clients_2.12</artifactId>
      <version>1.12.7</version>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-statebackend-rocksdb_2.12</artifactId>
      <version>1.12.7</version>
    </dependency>
  </dependencies>
</project>
