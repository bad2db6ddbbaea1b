<?xml version="1.0" encoding="UTF-8"?>
<!-- The class path of an S3 server, which tests run in a process of its own. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.stateward</groupId>
  <artifactId>stateward-test-s3proxy</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.gaul</groupId>
      <artifactId>s3proxy</artifactId>
      <version>2.9.0</version>
    </dependency>
  </dependencies>
</project>
